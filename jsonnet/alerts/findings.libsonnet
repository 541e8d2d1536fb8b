// One alert for each reason. Grace, holds and waivers are already in the series' "state", so there
// is no "for". Each alert has two rules, which exclude each other, to keep its severity a constant.
local promql = import '../lib/promql.libsonnet';
local reasons = import 'reasons.libsonnet';

function(config)
  local firing(reason, matchers=[]) = promql.aggregate(
    'max',
    [config.clusterLabel] + promql.workloadLabels + ['check', 'reason'],
    promql.series('holdpoint_finding', [config.holdpointSelector, 'reason="%s"' % reason, 'state="firing"'] + matchers),
  );

  local command(entry) =
    local check = 'holdpoint check -n {{ $labels.workload_namespace }}';
    // ZooKeeper is dialled only from inside the cluster.
    if std.get(entry, 'fromInside', false)
    then 'kubectl -n %(exporterNamespace)s exec deploy/%(exporterDeployment)s -- /' % config + check
    else std.get(entry, 'command', check);

  // link is the finding on the status page. The exporter's direct alerts have the same one.
  local link(entry) =
    '%s/?namespace={{ $labels.workload_namespace | urlquery }}&reason=%s&workload={{ $labels.workload | urlquery }}'
    % [std.rstripChars(config.externalURL, '/'), entry.reason];

  local rules(entry) =
    local blocking = firing(entry.reason, ['severity="blocker"', 'gating="true"']);
    local alert = {
      alert: 'Holdpoint' + entry.reason,
      annotations: {
        summary: entry.summary,
        [if config.externalURL != '' then 'finding_url']: link(entry),
        description: '{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} %s For the details and the remedy, run `%s`.' % [entry.says, command(entry)],
      },
    };
    [
      alert {
        expr: blocking,
        labels: { severity: config.severities.blocker, openShiftUpdatePrecheck: 'true' },
      },
      alert {
        expr: '%s\nunless\n%s\n' % [firing(entry.reason), blocking],
        labels: { severity: config.severities.advice },
      },
    ];

  std.flatMap(rules, reasons)
