// Alerts about the gate, moves, the guard and Holdpoint's own health.
local promql = import '../lib/promql.libsonnet';

function(config)
  local series(metric, matchers=[]) = promql.series(metric, [config.holdpointSelector] + matchers);
  local perCluster(operator, expr, labels=[]) = promql.aggregate(operator, [config.clusterLabel] + labels, expr);
  local kubectl = 'kubectl -n ' + config.exporterNamespace;
  local logs = '%s logs deploy/%s --tail 50' % [kubectl, config.exporterDeployment];
  local gate = series('holdpoint_upgradeable');

  [rule { labels: { severity: config.severities.exporter } } for rule in [
    {
      alert: 'HoldpointGateClosed',
      expr: perCluster('min', gate) + ' == 0',
      'for': '5m',
      annotations: {
        summary: 'It is not safe to upgrade the cluster.',
        description: 'The upgrade gate is not open: something blocks, or Holdpoint cannot tell. To see what, run `holdpoint check`.',
      },
    },
    {
      alert: 'HoldpointCheckFailing',
      expr: perCluster('max', series('holdpoint_check_status', ['status="failed"']), ['check']) + ' == 1',
      'for': '5m',
      annotations: {
        summary: "One of Holdpoint's checks cannot run.",
        description: 'The {{ $labels.check }} check cannot read the objects that it needs, so it finds nothing new. For the cause, run `%s`.' % logs,
      },
    },
    {
      alert: 'HoldpointEvaluationStale',
      expr: 'time() - %s > 120' % perCluster('min', series('holdpoint_last_evaluation_timestamp_seconds')),
      'for': '5m',
      annotations: {
        summary: "Holdpoint's verdict is out of date.",
        description: 'An exporter has stopped evaluating, so its findings and its gate describe the past. For the cause, run `%s`.' % logs,
      },
    },
    {
      alert: 'HoldpointExporterDegraded',
      expr: perCluster('max', series('holdpoint_notices')) + ' > 0',
      'for': '5m',
      annotations: {
        summary: 'Holdpoint cannot use its configuration, state, waivers, Lease or ClusterOperator.',
        description: 'The exporter has a trouble of its own, so the gate may not follow the verdict. For the cause, run `%s`.' % logs,
      },
    },
    {
      alert: 'HoldpointMoveFailed',
      expr: 'time() - %s < 3600' % perCluster('max', series('holdpoint_rebalance_last_failure_timestamp_seconds'), promql.workloadLabels),
      annotations: {
        summary: 'Holdpoint could not finish moving a replica.',
        description: 'A move of a replica of {{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} failed within the last hour. For the cause, run `kubectl -n {{ $labels.workload_namespace }} get events --field-selector involvedObject.kind=PersistentVolumeClaim`.',
      },
    },
    {
      alert: 'HoldpointGuardHolding',
      expr: perCluster('max', series('holdpoint_guard_hold_duration_seconds'), promql.workloadLabels) + ' >= 600',
      annotations: {
        summary: "Holdpoint's guard has been holding a drain for 10 minutes.",
        description: 'A pod of {{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} may not be evicted yet, and some drainers soon fail or force. To see what it waits for, run `kubectl -n {{ $labels.workload_namespace }} get events --field-selector reason=EvictionHeld`.',
      },
    },
    {
      alert: 'HoldpointGuardUnreachable',
      expr: perCluster('min', series('holdpoint_guard_reachable')) + ' == 0',
      'for': '5m',
      annotations: {
        summary: "The API server does not reach Holdpoint's guard.",
        description: 'Evictions are not being shown to the guard, so it holds no drain. For the cause, run `%s`.' % logs,
      },
    },
    {
      alert: 'HoldpointExporterAbsent',
      // absent() alone would stay quiet in a fleet for as long as one cluster reports.
      expr: '%s unless %s\nor\n%s\n' % [
        perCluster('group', 'last_over_time(%s[1d])' % gate),
        perCluster('group', gate),
        perCluster('group', 'absent_over_time(%s[1d])' % gate),
      ],
      'for': '10m',
      annotations: {
        summary: 'Prometheus gets no verdict from Holdpoint.',
        description: 'No exporter reports a verdict, so every other Holdpoint alert is silent. To see why, run `%s describe pods`.' % kubectl,
      },
    },
  ]]
