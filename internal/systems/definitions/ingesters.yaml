name: ingesters
title: The ingesters of Loki, Mimir and Thanos
installedBy: chart
testedOn: chart
cannotSee: [the replication factor]

# With zones, the rollout-operator's definition comes first.
members:
  - selector: app.kubernetes.io/name in (loki,grafana-loki,loki-distributed,enterprise-logs),app.kubernetes.io/component in (ingester,write,single-binary)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name, app.kubernetes.io/component]
  - selector: app.kubernetes.io/name in (mimir,grafana-mimir,cortex),app.kubernetes.io/component=ingester
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name, app.kubernetes.io/component]
  - selector: app.kubernetes.io/name=thanos,app.kubernetes.io/component=receive
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name, app.kubernetes.io/component]
  - selector: app.kubernetes.io/name=thanos-receive,app.kubernetes.io/component!=thanos-receive-router
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
# By default a write must reach two of its three replicas, however many ingesters there
# are. Thanos keeps one copy unless it is told otherwise.
groups:
  - name: ingesters
    selector: app.kubernetes.io/name notin (thanos,thanos-receive)
    tolerates: minority
  - name: replicas of a write
    tolerates: 1
