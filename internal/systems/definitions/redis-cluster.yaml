name: redis-cluster
title: Redis Cluster and Valkey Cluster
installedBy: chart
testedOn: chart
cannotSee: [which members hold the same slots, whether every primary has a replica]

members:
  - selector: app.kubernetes.io/name in (redis-cluster,valkey-cluster)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  # Only a cluster has a bus, whatever a subchart's alias calls it.
  - selector: ports.holdpoint.io/tcp-redis-bus
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

  - selector: app.kubernetes.io/name in (redis,valkey),ports.holdpoint.io/cluster
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
# Any two members may be a primary and its only replica.
groups:
  - name: members
    tolerates: 1

claims:
  replace:
    - say: Cordon the node of pod {pod}. If it is a primary, promote its replica with CLUSTER FAILOVER. Then remove it with CLUSTER FORGET, and add it again as a replica.

readyBeforeCaughtUp: true
probesOf: redis
