{
  workloadLabels: ['workload_namespace', 'workload_kind', 'workload'],

  // series renders a selector, leaving out empty matchers.
  series(metric, matchers)::
    local kept = [m for m in matchers if m != ''];
    if kept == [] then metric else '%s{%s}' % [metric, std.join(', ', kept)],

  // aggregate renders "OPERATOR by (LABELS) (EXPR)". Every query has one, to merge the exporter's replicas.
  aggregate(operator, labels, expr)::
    '%s by (%s) (%s)' % [operator, std.join(', ', labels), expr],
}
