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

# The operator creates the pods, so without it an evicted one does not come back.
operator:
  pods: [strimzi.io/kind=cluster-operator]
  leases: [strimzi-cluster-operator]
  neededFor: drain

# Conditions are replaced and never turn False. Their times are no clocks, as
# every new message rewrites them.
states:
  - state: paused
    when:
      - anyOf:
          - {path: .metadata.annotations.strimzi\.io/pause-reconciliation, in: ["true"]}
          - {condition: ReconciliationPaused, in: ["True"]}
    # The pod sets still create an evicted pod again.
    severity: warning
    message: Strimzi has been told not to reconcile the cluster, so it rolls no pod for a drain.
    remedy:
      - say: "When the work that needed the pause is done, end it:"
        run:
          - kubectl -n {namespace} annotate kafkas.kafka.strimzi.io {name} strimzi.io/pause-reconciliation-
  - state: progressing
    when:
      - {path: '.status.conditions[?(@.type=="NotReady")].reason', in: [Creating]}
    message: Strimzi has not finished creating the cluster.
    action: Create
  - state: failed
    when:
      - {condition: NotReady, in: ["True"]}
    message: Strimzi's last attempt to reconcile the cluster failed.
    detail:
      - .status.conditions[?(@.type=="NotReady")].reason
      - .status.conditions[?(@.type=="NotReady")].message
    remedy: &partitions
      - say: "Read the operator's log. It does not restart a broker that a partition needs to keep its min.insync.replicas, so run kafka-topics.sh --describe --at-min-isr-partitions against one of the listeners:"
        run:
          - kubectl -n {namespace} get kafkas.kafka.strimzi.io {name} -o jsonpath='{.status.listeners[*].bootstrapServers}'
  # The cluster stays Ready throughout a roll, and after a manual one that failed.
  - state: progressing
    when:
      - {path: .status.observedGeneration, lessThan: .metadata.generation}
    message: Strimzi has not finished applying the latest spec.
    remedy: *partitions
  - state: progressing
    when:
      - pod: {annotations: strimzi.io/manual-rolling-update=true}
    message: Strimzi has not restarted a pod that is marked for it.
    action: RollingRestart
    remedy: *partitions
  - state: healthy
    when:
      - {condition: Ready, in: ["True"]}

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

readyBeforeCaughtUp: true
probesOf: kafka
