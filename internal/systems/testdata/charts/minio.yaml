- name: two of four share a node
  sets:
    - {name: r, nodes: [a, a, b, c], labels: "app=minio,release=r"}
  want:
    workloads:
      - "StatefulSet/r (minio): [4 1]"
    refused: [a]

- name: four apart
  recommended: name=minio,instance=r
  sets:
    - {name: r, nodes: [a, b, c, d]}
  want:
    workloads:
      - "StatefulSet/r (minio): [4 1]"
    refused: []
