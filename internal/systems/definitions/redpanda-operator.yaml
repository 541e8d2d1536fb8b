name: redpanda-operator
title: Redpanda (operator)
testedOn: models
cannotSee: [replication factors, racks]

resource: {group: cluster.redpanda.com, version: v1alpha2, kind: Redpanda, plural: redpandas}
members:
  - owner: Redpanda.cluster.redpanda.com
groups:
  - name: brokers
    tolerates: minority
  - name: partition replicas
    tolerates: 1

# It sets OnDelete, and restarts the brokers itself.
rolls: operator
states:
  - state: fragile
    when: [{condition: Healthy, in: ["False"]}]
    message: Redpanda says that a broker is down, or that a partition lacks a leader or a replica.
    since: .status.conditions[?(@.type=="Healthy")].lastTransitionTime
    remedy:
      - say: "Ask the cluster what it misses:"
        run: ["kubectl -n {namespace} exec {pod} -c redpanda -- rpk cluster health"]

claims:
  replace:
    - say: If a topic has as many replicas as there are brokers, add a broker first. Then cordon the node of pod {pod}, move its partitions away with rpk redpanda admin brokers decommission, and then give it an empty volume.
