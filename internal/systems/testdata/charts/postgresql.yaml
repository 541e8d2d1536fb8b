- name: a primary and its replica share a node
  recommended: name=postgresql,instance=r
  sets:
    - {name: r-primary, nodes: [a], recommended: component=primary}
    - {name: r-read, nodes: [a], recommended: component=read}
  want:
    workloads:
      - "Workload/r (postgresql): [2 all-but-one]"
    primaries: [r-primary-0]
    droppable: [r-read-0]
    refused: [a]

- name: two servers apart, under an alias
  recommended: name=db,instance=r
  sets:
    - {name: r-primary, nodes: [a], recommended: component=primary, containers: [postgresql]}
    - {name: r-read, nodes: [b], recommended: component=read, containers: [postgresql]}
  want:
    workloads:
      - "Workload/r (postgresql): [2 all-but-one]"
    primaries: [r-primary-0]
    droppable: [r-read-0]
    refused: []

- name: two releases are no copies of one another
  recommended: name=postgresql,instance=r
  sets:
    - {name: one, nodes: [a], recommended: "instance=one,component=primary"}
    - {name: two, nodes: [a], recommended: "instance=two,component=primary"}
  want:
    workloads:
      - "StatefulSet/one (postgresql): [1 all-but-one]"
      - "StatefulSet/two (postgresql): [1 all-but-one]"
    primaries: [one-0, two-0]
    refused: []

- name: a witness stands in for no server
  recommended: name=postgresql-ha,instance=r
  sets:
    - {name: r-postgresql, nodes: [a, a], recommended: component=postgresql, labels: role=data}
    - {name: r-witness, nodes: [b], recommended: component=postgresql, labels: role=witness}
  want:
    workloads:
      - "Workload/r (postgresql): [the servers 2 all-but-one] [StatefulSet r-witness 1 all-but-one]"
    refused: [a]

- name: old labels
  sets:
    - {name: r-master, nodes: [a], labels: "app=postgresql,release=r,role=master"}
    - {name: r-slave, nodes: [b], labels: "app=postgresql,release=r,role=slave"}
  unready: [r-slave-0]
  want:
    workloads:
      - "Workload/r (postgresql): [2 all-but-one]"
    primaries: [r-master-0]
    droppable: [r-slave-0]
    refused: [a]
