- name: two ingesters spare none
  recommended: name=mimir,instance=r,component=ingester
  sets:
    - {name: r, nodes: [a, b]}
  want:
    workloads:
      - "StatefulSet/r (ingesters): [the ingesters 2 minority] [the replicas of a write 2 1]"
    refused: [a, b]

- name: two receivers spare one
  recommended: name=thanos,instance=r,component=receive
  sets:
    - {name: r, nodes: [a, b]}
  want:
    workloads:
      - "StatefulSet/r (ingesters): [2 1]"
    refused: []
