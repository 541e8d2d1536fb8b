// For each reason, a promtool test in which its alert fires and one in which it stays quiet.
local reasons = [entry.reason for entry in import '../alerts/reasons.libsonnet'];
local rules = (import '../mixin.libsonnet').prometheusAlerts.groups[0].rules;

local labels(reason, workload) = {
  workload_namespace: 'shop',
  workload_kind: 'StatefulSet',
  workload: workload,
  check: 'somecheck',
  reason: reason,
};

local series(reason, workload, differences={}) =
  local all = labels(reason, workload) + { severity: 'blocker', state: 'firing', gating: 'true', pod: 'holdpoint-a' } + differences;
  {
    series: 'holdpoint_finding{%s}' % std.join(', ', ['%s="%s"' % [name, all[name]] for name in std.objectFields(all)]),
    values: '1x20',
  };

// The wording is the rule's own. What is tested is that each label it names has a value.
local expected(reason, workload, added) =
  local have = labels(reason, workload);
  local fill(text) = std.foldl(function(t, name) std.strReplace(t, '{{ $labels.%s }}' % name, have[name]), std.objectFields(have), text);
  local annotations = [rule.annotations for rule in rules if rule.alert == 'Holdpoint' + reason][0];
  { exp_labels: have + added, exp_annotations: std.mapWithKey(function(_, text) fill(text), annotations) };

local cases(reason) =
  local unlessQuorum(severity) = if reason == 'QuorumLost' then 'critical' else severity;
  local other = if reason == 'SingleZone' then 'RolloutStuck' else 'SingleZone';
  local at(time, alerts) = [{ eval_time: time, alertname: 'Holdpoint' + reason, exp_alerts: alerts }];
  [
    {
      name: reason + ' fires at once, one alert for two replicas, and only a gating blocker is a precheck',
      interval: '1m',
      input_series: [
        series(reason, 'gating'),
        series(reason, 'gating', { pod: 'holdpoint-b' }),
        series(reason, 'tenant', { gating: 'false' }),
        series(reason, 'advice', { severity: 'warning' }),
      ],
      alert_rule_test: at('0m', [
        expected(reason, 'gating', { severity: unlessQuorum('warning'), openShiftUpdatePrecheck: 'true' }),
        expected(reason, 'tenant', { severity: unlessQuorum('info') }),
        expected(reason, 'advice', { severity: unlessQuorum('info') }),
      ]),
    },
    {
      name: reason + ' stays quiet when pending, held or waived, and for another reason',
      interval: '1m',
      input_series: [series(reason, state, { state: state }) for state in ['pending', 'held', 'waived']] + [series(other, 'other')],
      alert_rule_test: at('20m', []),
    },
  ];

{
  rule_files: ['alerts.yaml'],
  evaluation_interval: '1m',
  tests: std.flatMap(cases, reasons),
}
