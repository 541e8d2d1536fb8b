name: kafka
title: Kafka
installedBy: chart
testedOn: chart
cannotSee: [in-sync replicas, replication factors]

# A ZooKeeper that comes with the release has its own name, and its own definition.
members:
  - selector: app.kubernetes.io/name=kafka,app.kubernetes.io/component notin (zookeeper,connect,kafka-connect,schema-registry,ui,metrics,cluster-metrics)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  # A subchart's alias replaces the name, but not this label.
  - selector: app.kubernetes.io/part-of=kafka,app.kubernetes.io/component in (controller-eligible,broker)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app in (kafka,cp-kafka)
    instance: [release, app]

groups:
  - name: controllers
    selector: app.kubernetes.io/component in (controller,controller-eligible)
    or:
      - app.kubernetes.io/component!=broker,ports.holdpoint.io/controller
      - ports.holdpoint.io/kafka-ctlr
    tolerates: minority
  # Bitnami's controllers are brokers too, unless they listen only as controllers.
  - name: brokers
    selector: app.kubernetes.io/component notin (controller,controller-eligible)
    or:
      - app.kubernetes.io/component=controller-eligible,!ports.holdpoint.io/controller
      - ports.holdpoint.io/interbroker
    tolerates: 1

claims:
  replace:
    - say: Cordon the node of pod {pod}. Give it an empty volume only if every partition on it has in-sync replicas elsewhere, since a partition with one replica would be lost.

readyBeforeCaughtUp: true
# A partition's leader reports it, and not the broker that lags.
probes:
  - ports: [tcp-prometheus, metrics, jmx-metrics, "9404", "5556"]
    metrics: /metrics
    answers: kafka_server_replicamanager_underreplicatedpartitions >= 0
    cannotSpare:
      - {when: kafka_server_replicamanager_underreplicatedpartitions > 0, why: &short leads partitions that lack a replica}
  # Bitnami's exporter spells it so.
  - ports: [metrics, "5556"]
    metrics: /metrics
    answers: kafka_server_replicamanager_total_underreplicatedpartitions_value >= 0
    cannotSpare:
      - {when: kafka_server_replicamanager_total_underreplicatedpartitions_value > 0, why: *short}
  - ports: [tcp-prometheus, metrics, jmx-metrics, "9404"]
    metrics: /metrics
    answers: kafka_controller_kafkacontroller_activecontrollercount >= 0
    leads: kafka_controller_kafkacontroller_activecontrollercount == 1
