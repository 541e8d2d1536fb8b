name: galera
title: Galera
installedBy: chart
testedOn: chart
cannotSee: [whether a Ready member is Synced, voting weights]

members:
  - selector: app.kubernetes.io/name=mariadb-galera
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: ports.holdpoint.io/galera
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

  - selector: ports.holdpoint.io/galera-repl
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
groups:
  - name: members
    tolerates: minority

# A chart can tell its first member to found a new cluster when it starts empty.
claims:
  replace:
    - say: Cordon the node of pod {pod}. While the others are Synced, and the chart does not force this member to bootstrap, give it an empty volume, which a full state transfer fills.

readyBeforeCaughtUp: true
probes:
  - ports: [metrics, "9104"]
    metrics: /metrics
    answers: mysql_global_status_wsrep_local_state >= 0
    behind:
      - {when: mysql_global_status_wsrep_cluster_status == 0, why: is not in the primary component}
      - {when: mysql_global_status_wsrep_local_state != 4, why: is not Synced}
