- name: two of five may hold most of a partition
  recommended: name=redpanda,instance=r
  sets:
    - {name: r, nodes: [a, a, b, c, d], recommended: component=redpanda-statefulset}
  want:
    workloads:
      - "StatefulSet/r (redpanda): [the brokers 5 minority] [the partition replicas 5 1]"
    refused: [a]

- name: three apart
  recommended: name=redpanda,instance=r
  sets:
    - {name: r, nodes: [a, b, c], recommended: component=redpanda-statefulset}
  want:
    workloads:
      - "StatefulSet/r (redpanda): [the brokers 3 minority] [the partition replicas 3 1]"
    refused: []
