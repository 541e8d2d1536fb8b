// The files of generated/, with the default configuration.
local mixin = import 'mixin.libsonnet';

local yaml(value) =
  '# Code generated from the mixin by "make generate". DO NOT EDIT.\n' + std.manifestYamlDoc(value, quote_keys=false);

{
  'alerts.yaml': yaml(mixin.prometheusAlerts),
  'dashboard.json': std.manifestJsonEx(mixin.grafanaDashboards['holdpoint.json'], '  '),
  'findings_test.yaml': yaml(import 'tests/findings.libsonnet'),
}
