- name: read replicas do not vote
  recommended: name=valkey,instance=r
  sets:
    - {name: r-primary, nodes: [a], recommended: component=primary}
    - {name: r-replicas, nodes: [b], recommended: component=replica}
  want:
    workloads:
      - "Workload/r (valkey): [2 all-but-one]"
    primaries: [r-primary-0]
    droppable: [r-replicas-0]
    refused: []

- name: every copy on one node, under an alias
  recommended: name=cache,instance=r
  sets:
    - {name: r-primary, nodes: [a], recommended: component=primary, containers: [valkey]}
    - {name: r-replicas, nodes: [a], recommended: component=replica, containers: [valkey]}
  want:
    workloads:
      - "Workload/r (valkey): [2 all-but-one]"
    primaries: [r-primary-0]
    droppable: [r-replicas-0]
    refused: [a]

- name: Sentinels vote, and any server may be the primary
  recommended: name=valkey,instance=r
  sets:
    - {name: r-node, nodes: [a, a, b], recommended: component=node, containers: [valkey, sentinel]}
  want:
    workloads:
      - "StatefulSet/r-node (valkey): [3 minority]"
    refused: [a]

- name: the primary is labelled on request
  recommended: name=valkey,instance=r
  sets:
    - {name: r-node, nodes: [a, b, c], recommended: component=node, containers: [valkey, sentinel]}
  podLabels: {r-node-1: isPrimary=true}
  want:
    workloads:
      - "StatefulSet/r-node (valkey): [3 minority]"
    primaries: [r-node-1]
    droppable: [r-node-0, r-node-2]
    refused: []
