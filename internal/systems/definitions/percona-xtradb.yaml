name: percona-xtradb
title: Percona XtraDB Cluster
testedOn: models
cannotSee: [which member the proxy writes to]

resource:
  group: pxc.percona.com
  version: v1
  kind: PerconaXtraDBCluster
  plural: perconaxtradbclusters

# HAProxy and ProxySQL stand in for no member, and are judged apart.
members:
  - selector: app.kubernetes.io/name=percona-xtradb-cluster,app.kubernetes.io/component=pxc
    instance: [app.kubernetes.io/instance]

groups:
  - name: Galera members
    tolerates: minority

operator:
  pods:
    - app.kubernetes.io/name in (percona-xtradb-cluster-operator,pxc-operator)
  leases: [08db1feb.percona.com]
  neededFor: status
# SmartUpdate sets the StatefulSet to OnDelete.
rolls: operator

# The conditions are not read: they are a log, and every entry stays True.
states:
  # This operator's pause stops the database.
  - state: stopped
    when:
      - {path: .spec.pause, in: ["true"]}
  - state: failed
    when:
      - {path: .status.state, in: [error]}
    message: The Percona operator cannot reconcile the cluster.
    detail: [.status.message]
    remedy:
      - say: "The status keeps the first error only, so read the operator's log for the latest:"
        run:
          - kubectl -n {namespace} describe perconaxtradbcluster {name}
  - state: needs-human
    when:
      - {path: .status.state, in: [initializing]}
      - {path: .spec.updateStrategy, in: [OnDelete]}
    message: The cluster is not ready, and with updateStrategy OnDelete the operator replaces no pod.
    remedy:
      - say: "Delete the outdated pods one at a time, each once the last is Ready, or set updateStrategy to SmartUpdate:"
        run:
          - kubectl -n {namespace} edit perconaxtradbcluster {name}
  - state: progressing
    when:
      - {path: .status.state, in: [initializing, stopping]}
    message: The Percona operator has not brought the cluster to the state that its spec asks for.
    remedy: &waiting
      - say: "An update waits, without saying so, for a running backup and for every pod and proxy to be Ready:"
        run:
          - kubectl -n {namespace} get pxc-backup
          - kubectl -n {namespace} get pods -l app.kubernetes.io/instance={name}
  - state: unapplied
    when:
      - {path: .status.observedGeneration, lessThan: .metadata.generation}
    message: The Percona operator has not applied the latest spec.
  - state: healthy
    when:
      - {path: .status.state, in: [ready]}
    remedy: *waiting

  # After a full crash the probes pass with no mysqld, and only the operator's
  # count leaves those pods out. It is not refreshed in the state error.
  - state: fragile
    when:
      - {path: .status.state, in: [initializing]}
      - {path: .status.pxc.ready, lessThanReadyPods: app.kubernetes.io/component=pxc}
    message: Some pods are Ready but serve no database, as after a crash of the whole cluster.
    remedy:
      - say: "Find the member with the highest seqno in the logs. Without autoRecovery, have that one found the cluster again with kill -s USR1 1:"
        run:
          - kubectl -n {namespace} logs {pod} -c pxc --tail=50

claims:
  replace:
    - say: Cordon the node of pod {pod}. While the others are Synced, delete its claim and then the pod, which returns by a full state transfer.

probesOf: galera
