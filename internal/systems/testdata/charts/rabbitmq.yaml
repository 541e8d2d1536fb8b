- name: two of three share a node
  recommended: name=rabbitmq,instance=r
  sets:
    - {name: r, nodes: [a, a, b]}
  want:
    workloads:
      - "StatefulSet/r (rabbitmq): [3 minority]"
    refused: [a]

- name: old labels
  sets:
    - {name: r, nodes: [a, b, c], labels: "app=rabbitmq-ha,release=r"}
  want:
    workloads:
      - "StatefulSet/r (rabbitmq): [3 minority]"
    refused: []
