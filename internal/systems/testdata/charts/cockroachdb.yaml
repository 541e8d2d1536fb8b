- name: two of five may hold most of a range
  recommended: name=cockroachdb,instance=r
  sets:
    - {name: r, nodes: [a, a, b, c, d], recommended: component=cockroachdb}
  want:
    workloads:
      - "StatefulSet/r (cockroachdb): [the nodes 5 minority] [the range replicas 5 1]"
    refused: [a]

- name: three apart
  recommended: name=cockroachdb,instance=r
  sets:
    - {name: r, nodes: [a, b, c], recommended: component=cockroachdb}
  want:
    workloads:
      - "StatefulSet/r (cockroachdb): [the nodes 3 minority] [the range replicas 3 1]"
    refused: []
