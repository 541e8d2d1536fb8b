// The files of chart/files/. The chart fills in the placeholders.
local mixin = (import '../jsonnet/mixin.libsonnet') + {
  _config+:: { exporterNamespace: '@NAMESPACE@', exporterDeployment: '@DEPLOYMENT@', externalURL: '@EXTERNAL_URL@' },
};

{
  'alerts.yaml': '# Code generated from the mixin by "make generate". DO NOT EDIT.\n'
                 + std.manifestYamlDoc(mixin.prometheusAlerts, quote_keys=false),
  'dashboard.json': std.manifestJsonEx(mixin.grafanaDashboards['holdpoint.json'], '  '),
}
