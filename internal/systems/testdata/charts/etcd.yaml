- name: two of three share a node
  recommended: name=etcd,instance=r
  sets:
    - {name: r, nodes: [a, a, b], recommended: component=etcd}
  want:
    workloads:
      - "StatefulSet/r (etcd): [3 minority]"
    refused: [a]

- name: two of five share a node, under an alias
  recommended: name=store,instance=r
  sets:
    - {name: r, nodes: [a, a, b, c, d], recommended: component=etcd}
  want:
    workloads:
      - "StatefulSet/r (etcd): [5 minority]"
    refused: []
