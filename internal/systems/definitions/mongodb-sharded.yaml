name: mongodb-sharded
title: MongoDB (sharded)
installedBy: chart
testedOn: chart
cannotSee: [which member of a shard is the primary]

# The mongos routers hold nothing, and are no members.
members:
  - selector: app.kubernetes.io/name=mongodb-sharded,app.kubernetes.io/component in (configsvr,shardsvr,shardsvr-arbiter)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

  - selector: app.kubernetes.io/name=mongodb,service-type in (configserver,shard)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
groups:
  - name: config servers
    selector: app.kubernetes.io/component=configsvr
    or: [service-type=configserver]
    tolerates: minority
  - name: shard
    selector: app.kubernetes.io/component in (shardsvr,shardsvr-arbiter)
    splitBy: shard
    tolerates: minority
    withoutData: app.kubernetes.io/component=shardsvr-arbiter
  - name: shard
    selector: service-type=shard
    splitBy: shard-index
    tolerates: minority

# Which member is the primary does not show, and a chart's first member founds
# a new replica set if it starts empty and finds no other.
claims:
  replace:
    - say: Cordon the node of pod {pod}. If rs.status() shows it as SECONDARY, and the others as healthy, give it an empty volume, which an initial sync fills.

readyBeforeCaughtUp: true
probesOf: mongodb
