local g = import '../lib/grafana.libsonnet';
local promql = import '../lib/promql.libsonnet';

function(config)
  local cluster = config.clusterLabel;
  local workload = [cluster] + promql.workloadLabels;
  local series(metric, matchers=[]) = promql.series(metric, [config.holdpointSelector, cluster + '=~"$cluster"'] + matchers);
  local perWorkload(operator, metric, matchers=[], labels=[]) =
    promql.aggregate(operator, workload + labels, series(metric, ['workload_namespace=~"$namespace"'] + matchers));
  local clusterLegend = '{{%s}}' % cluster;
  local workloadLegend = clusterLegend + ' {{workload_namespace}}/{{workload}}';
  local workloadColumns = [[cluster, 'Cluster'], ['workload_namespace', 'Namespace'], ['workload_kind', 'Kind'], ['workload', 'Workload']];

  // ranked turns a one-hot metric into the index of its state, so that max() picks the worst.
  local ranked(metric, label, states) = std.join(' or ', [
    '(%s == 1) * %d' % [series(metric, ['%s="%s"' % [label, states[i].text]]), i]
    for i in std.range(0, std.length(states) - 1)
  ]);
  local verdicts = [
    { text: 'safe', color: 'green' },
    { text: 'settling', color: 'blue' },
    { text: 'unknown', color: 'orange' },
    { text: 'blocked', color: 'red' },
  ];
  local statuses = [
    { text: 'disabled', color: 'transparent' },
    { text: 'absent', color: 'transparent' },
    { text: 'ok', color: 'green' },
    { text: 'partial', color: 'yellow' },
    { text: 'failed', color: 'red' },
  ];
  local verdict = ranked('holdpoint_verdict', 'verdict', verdicts);

  // Without data a panel must not look healthy.
  local grey = g.defaults({ noValue: 'no data', color: { mode: 'fixed', fixedColor: 'gray' } });

  local overview = [
    g.stat('Verdict', 'The worst verdict among the selected clusters.', 'max(%s)' % verdict)
    + g.named(verdicts) + grey,
    g.stat('Gate', 'Closed if the gate of any selected cluster is not open.', 'min(%s)' % series('holdpoint_upgradeable'))
    + g.named([{ text: 'closed', color: 'red' }, { text: 'open', color: 'green' }]) + grey,
    g.stat(
      'Failed checks',
      'Checks that cannot read what they need.',
      'sum(%s)' % promql.aggregate('max', [cluster, 'check'], series('holdpoint_check_status', ['status="failed"'])),
    ) + g.turns('red', 1) + g.defaults({ noValue: 'no data' }),
    g.stat(
      'Age of the verdict',
      'Time since the slowest exporter last evaluated.',
      'time() - min(%s)' % series('holdpoint_last_evaluation_timestamp_seconds'),
    ) + g.turns('red', 120) + g.defaults({ unit: 's', decimals: 0, noValue: 'no data' }),
  ];

  // A cluster whose exporter has stopped must not keep its last verdict, or drop out of sight.
  local evaluatedAt = series('holdpoint_last_evaluation_timestamp_seconds');
  local unknown = std.find('unknown', [v.text for v in verdicts])[0];
  local fleet = g.tiles(
    'Verdict of each cluster',
    'A cluster is unknown if it has reported in the last day, but has not evaluated for two minutes.',
    '(%s and on (%s) (time() - %s < 120)) or (0 * %s + %d)' % [
      promql.aggregate('max', [cluster], verdict),
      cluster,
      promql.aggregate('max', [cluster], evaluatedAt),
      promql.aggregate('max', [cluster], 'last_over_time(%s[1d])' % evaluatedAt),
      unknown,
    ],
    clusterLegend + ' verdict',
  ) + g.named(verdicts) + grey;

  local findings(title, description, none, select) = g.table(
    title,
    description,
    '1000 * %s * on (%s) group_right () %s' % [
      perWorkload('min', 'holdpoint_finding_since_timestamp_seconds', labels=['check', 'reason']),
      std.join(', ', workload + ['check', 'reason']),
      select,
    ],
    workloadColumns + [['reason', 'Reason'], ['Value', 'Since'], ['state', 'State'], ['severity', 'Severity'], ['check', 'Check']],
    {
      Since: { unit: 'dateTimeFromNow' },
      Reason: {
        links: [{
          title: 'Runbook',
          url: std.rstripChars(config.runbookBaseURL, '/') + '/Holdpoint${__value.raw}.md',
          targetBlank: true,
        }],
      },
    },
  ) + g.defaults({ noValue: none });
  local finding(matchers=[]) = perWorkload('max', 'holdpoint_finding', matchers, ['check', 'reason', 'severity', 'state']);
  local blocking = finding(['severity="blocker"', 'state="firing"', 'gating="true"']);

  local spread(title, description, operator, metric, order) = g.table(
    title,
    description,
    '%s(%s)' % [order, perWorkload(operator, metric, labels=['topology'])],
    workloadColumns + [['topology', 'Topology'], ['Value', 'Count']],
  );

  {
    uid: 'holdpoint',
    title: 'Holdpoint',
    description: 'Is it safe to upgrade, given the stateful workloads?',
    tags: config.dashboardTags,
    schemaVersion: 39,
    editable: false,
    graphTooltip: 1,
    refresh: '30s',
    time: { from: 'now-6h', to: 'now' },
    templating: {
      list: [
        g.datasourceVariable,
        g.labelVariable('cluster', promql.series('holdpoint_upgradeable', [config.holdpointSelector]), cluster),
        g.labelVariable('namespace', series('', ['__name__=~"holdpoint_finding|holdpoint_ha_spread_domains"']), 'workload_namespace'),
      ],
    },
    panels: g.grid([
      { height: 4, panels: overview },
      { height: 5, panels: [fleet] },
      {
        height: 5,
        panels: [
          g.timeline('Verdict over time', 'A gap means that no exporter reported.', promql.aggregate('max', [cluster], verdict), clusterLegend + ' verdict')
          + g.named(verdicts),
        ],
      },
      { height: 8, panels: [findings('What blocks', "Firing blockers in the gate's namespaces.", 'No blocker is reported', blocking)] },
      {
        height: 8,
        panels: [
          findings('Other findings', 'Advice, and findings that are pending, held, waived or outside the gate.', 'Nothing else is reported', '(%s unless %s)' % [finding(), blocking]),
        ],
      },
      {
        height: 8,
        panels: [
          g.graph('Rack revision skew', 'Distinct rack templates minus one. It is above 0 during a rollout.', perWorkload('max', 'holdpoint_rack_revision_skew'), workloadLegend)
          + g.defaults({ decimals: 0, noValue: 'No Cassandra cluster' }),
          g.graph(
            'Time without progress',
            'For each unfinished operator action. A healthy rollout is a sawtooth; a stuck one climbs.',
            perWorkload('max', 'holdpoint_stuck_action_duration_seconds', labels=['rack', 'action']),
            workloadLegend + ' {{rack}} {{action}}',
          ) + g.defaults({ unit: 's', noValue: 'No action is under way', custom: { lineInterpolation: 'linear' } }),
          g.graph('Znode mismatches', 'Rules that fail for each ZooKeeper cluster. A gap means not known.', perWorkload('max', 'holdpoint_znode_status_mismatches'), workloadLegend)
          + g.defaults({ decimals: 0, noValue: 'No ZooKeeper cluster is known' }),
        ],
      },
      {
        height: 8,
        panels: [
          g.graph('Members in step', 'Those that say so when they are asked.', perWorkload('min', 'holdpoint_probed_members', ['outcome="in-step"']), workloadLegend)
          + g.defaults({ decimals: 0, noValue: 'No member is asked' }),
          g.graph(
            'Members not in step',
            'Behind and silent ones hold drains back. Unanswered ones cannot be asked.',
            perWorkload('max', 'holdpoint_probed_members', ['outcome!="in-step"'], ['outcome']) + ' > 0',
            workloadLegend + ' {{outcome}}',
          ) + g.defaults({ decimals: 0, noValue: 'None' }),
        ],
      },
      {
        height: 9,
        panels: [
          spread('Nodes and zones in use', 'Distinct nodes and zones that hold a replica, fewest first.', 'min', 'holdpoint_ha_spread_domains', 'sort'),
          spread('Replicas in the fullest node and zone', 'How many replicas one failure takes, most first.', 'max', 'holdpoint_ha_spread_max_replicas', 'sort_desc'),
        ],
      },
      {
        height: 8,
        panels: [
          g.timeline(
            'Checks',
            'Partial: ran on less than it wants. Absent: its operator is not installed.',
            promql.aggregate('max', [cluster, 'check'], ranked('holdpoint_check_status', 'status', statuses)),
            clusterLegend + ' {{check}}',
          ) + g.named(statuses),
          g.graph('Evaluation time', 'How long the last evaluation took.', promql.aggregate('max', [cluster], series('holdpoint_evaluation_duration_seconds')), clusterLegend + ' evaluation')
          + g.defaults({ unit: 's', custom: { lineInterpolation: 'linear' } }),
        ],
      },
    ]),
  }
