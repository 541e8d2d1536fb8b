name: mongodb
title: MongoDB
installedBy: chart
testedOn: chart
cannotSee: [which member is the primary, votes that were changed by hand, whether a hidden member votes]

members:
  - selector: app.kubernetes.io/name=mongodb,app.kubernetes.io/component in (mongodb,arbiter,hidden)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  # A subchart's alias replaces the name, but not the containers'.
  - selector: app.kubernetes.io/component in (mongodb,hidden),containers.holdpoint.io/mongodb
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app.kubernetes.io/component=arbiter,containers.holdpoint.io/mongodb-arbiter
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app in (mongodb,mongodb-replicaset),release
    instance: [release, app]
  - selector: app.kubernetes.io/name=mongodb,app.kubernetes.io/component notin (metrics,exporter,mongos,backup),service-type!=mongos
    byResemblance: true

groups:
  # Bitnami's image adds hidden members without a vote.
  - name: voting members
    selector: app.kubernetes.io/component!=hidden
    tolerates: minority
    withoutData: app.kubernetes.io/component=arbiter

# Which member is the primary does not show, and a chart's first member founds
# a new replica set if it starts empty and finds no other.
claims:
  replace:
    - say: Cordon the node of pod {pod}. If rs.status() shows it as SECONDARY, and the others as healthy, give it an empty volume, which an initial sync fills.

readyBeforeCaughtUp: true
# The exporter has these series with --compatible-mode.
probes:
  - ports: [metrics, "9216"]
    metrics: /metrics
    answers: mongodb_mongod_replset_my_state >= 0
    leads: mongodb_mongod_replset_my_state == 1
    behind:
      - when: mongodb_mongod_replset_my_state != 1 and mongodb_mongod_replset_my_state != 2 and mongodb_mongod_replset_my_state != 7
        why: is neither primary, secondary nor arbiter
      # A hidden member may be delayed on purpose.
      - selector: app.kubernetes.io/component!=hidden
        when: mongodb_mongod_replset_member_replication_lag{self="1"} > 60
        why: is over a minute behind the primary
