name: strimzi
title: Kafka (Strimzi)
testedOn: models
cannotSee: [in-sync replicas, replication factors]

resource:
  group: kafka.strimzi.io
  version: v1
  kind: Kafka
  plural: kafkas

relatedResources:
  - group: core.strimzi.io
    version: v1
    kind: StrimziPodSet
    plural: strimzipodsets
    hook: strimzi-pod-set
    keep:
      - .spec.pods[*].metadata.name
      - .spec.pods[*].metadata.labels
      - .spec.pods[*].spec.volumes[*].persistentVolumeClaim.claimName

# Node pools split one cluster over several pod sets, which count as one for
# each role. The pods of Kafka Connect are in pod sets too, and have another kind.
members:
  - owner: StrimziPodSet.core.strimzi.io
    selector: strimzi.io/controller-role=true,strimzi.io/broker-role!=true
    instance: [strimzi.io/cluster]
    controllerName: {label: strimzi.io/name, suffix: -controllers}
  - owner: StrimziPodSet.core.strimzi.io
    selector: strimzi.io/kind notin (KafkaConnect,KafkaMirrorMaker2)
    instance: [strimzi.io/cluster]
    controllerName: {label: strimzi.io/name}

groups:
  - name: controllers
    selector: strimzi.io/controller-role=true
    tolerates: minority
  - name: ZooKeeper servers
    selector: app.kubernetes.io/name=zookeeper
    tolerates: minority
  - name: brokers
    selector: strimzi.io/broker-role!=false,app.kubernetes.io/name!=zookeeper
    tolerates: 1

claims:
  replace:
    - say: "If every partition of pod {pod} has in-sync replicas elsewhere, cordon its node and have the operator replace it:"
      run:
        - kubectl -n {namespace} annotate pod {pod} strimzi.io/delete-pod-and-pvc=true

budgets:
  - opensOn: helper
    helper: app=strimzi-drain-cleaner
    helperName: Strimzi Drain Cleaner
    until: the Strimzi Drain Cleaner has the pods rolled
    remedy:
      - say: "Install the Strimzi Drain Cleaner, or set maxUnavailable to 1 in the podDisruptionBudget template of the Kafka resource:"
        run:
          - kubectl -n {namespace} get kafkas.kafka.strimzi.io

protectedBy:
  - what: the Strimzi Drain Cleaner, which refuses evictions and has the operator roll the pods
    helper: app=strimzi-drain-cleaner

unguarded:
  why: the Drain Cleaner answers an eviction by having the operator roll the pod
  pods: {owner: StrimziPodSet.core.strimzi.io}
