{
  _config+:: {
    // Label matchers added to every query, such as 'job="holdpoint"'.
    holdpointSelector: '',

    // The label that tells the clusters of a fleet apart. One cluster need not have it.
    clusterLabel: 'cluster',

    severities: {
      // A blocker in the gate's namespaces.
      blocker: 'warning',
      // Every other finding.
      advice: 'info',
      // The alerts about the gate, moves and Holdpoint's own health.
      exporter: 'info',
    },

    // Severities by alert name, which win over those above.
    severityOverrides: {
      HoldpointQuorumLost: 'critical',
      HoldpointGuardHolding: 'warning',
      HoldpointGuardUnreachable: 'warning',
    },

    // Labels added to every alert, for routing.
    alertLabels: {},

    // Where people reach the status page. If it is set, an alert links to its finding there.
    externalURL: '',

    // For links that open in a disconnected cluster, use the exporter's external URL plus '/runbooks'.
    runbookBaseURL: 'https://github.com/holdpoint/holdpoint/blob/main/runbooks',

    // Where the exporter runs, for the commands in descriptions.
    exporterNamespace: 'holdpoint',
    exporterDeployment: 'holdpoint',

    dashboardTags: ['holdpoint', 'kubernetes'],
  },
}
