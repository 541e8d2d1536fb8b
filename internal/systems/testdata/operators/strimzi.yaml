sets:
  - name: r-brokers
    nodes: [a, b, d, d]
    controller: core.strimzi.io/v1/StrimziPodSet
    labels: strimzi.io/cluster=r,strimzi.io/kind=Kafka,strimzi.io/name=r-kafka,strimzi.io/broker-role=true,strimzi.io/controller-role=false
  - name: r-controllers
    nodes: [a, b, c]
    controller: core.strimzi.io/v1/StrimziPodSet
    labels: strimzi.io/cluster=r,strimzi.io/kind=Kafka,strimzi.io/name=r-kafka,strimzi.io/broker-role=false,strimzi.io/controller-role=true
resource:
  metadata: {generation: 2}
  status: {observedGeneration: 2, conditions: [&ready {type: Ready, status: "True"}]}
want:
  workloads: ["Kafka/r (strimzi): [the controllers 3 minority] [the brokers 4 1]"]
  refused: [d]

states:
  - state: paused
    fires: {resource: {status: {conditions: [{type: ReconciliationPaused, status: "True"}]}}}
    nearMiss: {resource: {metadata: {annotations: {strimzi.io/pause-reconciliation: "false"}}}}
  - state: paused
    fires: {resource: {metadata: {annotations: {strimzi.io/pause-reconciliation: "true"}}}}
    nearMiss: {resource: {metadata: {labels: {strimzi.io/pause-reconciliation: "true"}}}}
  - state: progressing
    says: creating
    fires: {resource: {status: {conditions: [{type: NotReady, status: "True", reason: Creating}]}}}
    nearMiss: {resource: &timeout {status: {conditions: [{type: NotReady, status: "True", reason: TimeoutException}]}}}
    otherwise: failed
  - state: failed
    fires: {resource: *timeout}
    nearMiss: {resource: {status: {conditions: [{type: Warning, status: "True"}, {type: Warning, status: "True"}, *ready]}}}
  - state: progressing
    says: latest spec
    fires: {resource: {metadata: {generation: 3}}}
    nearMiss: {resource: {metadata: {generation: 3}, status: {observedGeneration: 3}}}
  - state: progressing
    says: marked
    fires: {annotations: {strimzi.io/manual-rolling-update: "true"}}
    nearMiss: {annotations: {strimzi.io/manual-rolling-update: "false"}}
