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

claims:
  replace:
    - say: Cordon the node of pod {pod}. While the others are Synced, delete its claim and then the pod, which returns by a full state transfer.
