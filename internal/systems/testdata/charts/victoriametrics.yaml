- name: storage nodes
  recommended: name=victoria-metrics-cluster,instance=r
  sets:
    - {name: r-vmstorage, nodes: [a, a, b], labels: app=vmstorage}
  want:
    workloads:
      - "StatefulSet/r-vmstorage (victoriametrics): [3 1]"
    refused: [a]
