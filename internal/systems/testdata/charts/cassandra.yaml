- name: one rack can spare one member
  recommended: name=cassandra,instance=r
  sets:
    - {name: r, nodes: [a, a, b, c, d]}
  want:
    workloads:
      - "StatefulSet/r (cassandra): [5 one-domain]"
    refused: [a]

- name: three racks can spare one
  recommended: name=scylladb,instance=r
  sets:
    - {name: r-1, nodes: [a, a], recommended: component=scylladb}
    - {name: r-2, nodes: [b, b], recommended: component=scylladb}
    - {name: r-3, nodes: [c, c], recommended: component=scylladb}
  want:
    workloads:
      - "Workload/r (cassandra): [6 one-domain]"
    refused: []
