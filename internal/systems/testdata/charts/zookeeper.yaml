- name: two of three share a node
  recommended: name=zookeeper,instance=r
  sets:
    - {name: r, nodes: [a, a, b], recommended: component=zookeeper}
  want:
    workloads:
      - "StatefulSet/r (zookeeper): [3 minority]"
    refused: [a]

- name: two of five share a node, under an alias
  recommended: name=store,instance=r
  sets:
    - {name: r, nodes: [a, a, b, c, d], recommended: component=zookeeper}
  want:
    workloads:
      - "StatefulSet/r (zookeeper): [5 minority]"
    refused: []
