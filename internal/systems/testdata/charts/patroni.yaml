- name: two members do not vote
  sets:
    - {name: pg, nodes: [a, b], labels: "application=patroni,cluster-name=pg"}
  podLabels: {pg-0: role=replica, pg-1: role=primary}
  want:
    workloads:
      - "StatefulSet/pg (patroni): [2 all-but-one]"
    primaries: [pg-1]
    droppable: [pg-0]
    refused: []

- name: without a leader no claim may go
  recommended: name=patroni,instance=r
  sets:
    - {name: pg, nodes: [a, b]}
  unready: [pg-0]
  want:
    workloads:
      - "StatefulSet/pg (patroni): [2 all-but-one]"
    refused: [b]
