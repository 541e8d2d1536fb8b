// The mixin's rules, less their expressions, for direct alerting.
[
  { [field]: rule[field] for field in std.objectFields(rule) if field != 'expr' }
  for group in (import '../../../jsonnet/mixin.libsonnet').prometheusAlerts.groups
  for rule in group.rules
]
