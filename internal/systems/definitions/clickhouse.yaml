name: clickhouse
title: ClickHouse
installedBy: chart
testedOn: chart
cannotSee: [tables that are not replicated]

# Shards share no data, so the pods of each are an instance of their own.
members:
  - selector: app.kubernetes.io/name=clickhouse,app.kubernetes.io/component=keeper
    instance: [app.kubernetes.io/instance, app.kubernetes.io/component]
  - selector: app.kubernetes.io/name=clickhouse-keeper
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app.kubernetes.io/name=clickhouse,app.kubernetes.io/component notin (zookeeper,operator)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name, shard]
  # Altinity's operator has a StatefulSet for each replica.
  - selector: clickhouse.altinity.com/chi
    instance: [clickhouse.altinity.com/chi, clickhouse.altinity.com/cluster, clickhouse.altinity.com/shard]
  - selector: clickhouse-keeper.altinity.com/chk
    instance: [clickhouse-keeper.altinity.com/chk]
groups:
  - name: Keepers
    selector: app.kubernetes.io/component=keeper
    or: [app.kubernetes.io/name=clickhouse-keeper, clickhouse-keeper.altinity.com/chk]
    tolerates: minority
  - name: replicas
    selector: app.kubernetes.io/component!=keeper,app.kubernetes.io/name!=clickhouse-keeper,!clickhouse-keeper.altinity.com/chk

claims:
  replace:
    - say: Cordon the node of pod {pod}. Give it an empty volume, create its tables again, and run SYSTEM RESTORE REPLICA on each.

readyBeforeCaughtUp: true
probes:
  - ports: [http-metrics, metrics, "9363"]
    metrics: /metrics
    answers: ClickHouseAsyncMetrics_Uptime >= 0
    behind:
      - {when: ClickHouseMetrics_ReadonlyReplica > 0, why: has tables that are read-only}
      - {when: ClickHouseAsyncMetrics_ReplicasMaxAbsoluteDelay > 300, why: is over five minutes behind}
  - ports: [http-metrics, metrics, "9363"]
    metrics: /metrics
    answers: ClickHouseAsyncMetrics_KeeperIsLeader >= 0
    leads: ClickHouseAsyncMetrics_KeeperIsLeader == 1
