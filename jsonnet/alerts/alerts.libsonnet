local exporter = import 'exporter.libsonnet';
local findings = import 'findings.libsonnet';

{
  local config = $._config,

  // finish adds what every rule derives from its name and the configuration.
  local finish(rule) = rule {
    labels: config.alertLabels + rule.labels + {
      severity: std.get(config.severityOverrides, rule.alert, rule.labels.severity),
    },
    annotations+: {
      runbook_url: '%s/%s.md' % [std.rstripChars(config.runbookBaseURL, '/'), rule.alert],
    },
  },

  prometheusAlerts+:: {
    groups+: [
      { name: 'holdpoint-findings', rules: std.map(finish, findings(config)) },
      { name: 'holdpoint-exporter', rules: std.map(finish, exporter(config)) },
    ],
  },
}
