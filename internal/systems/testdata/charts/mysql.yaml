- name: a primary and its replica share a node
  recommended: name=mysql,instance=r
  sets:
    - {name: r-primary, nodes: [a], recommended: component=primary}
    - {name: r-secondary, nodes: [a], recommended: component=secondary}
  want:
    workloads:
      - "Workload/r (mysql): [2 all-but-one]"
    primaries: [r-primary-0]
    refused: [a]

- name: MariaDB under an alias
  recommended: name=db,instance=r
  sets:
    - {name: r-primary, nodes: [a], recommended: "part-of=mariadb,component=primary"}
    - {name: r-secondary, nodes: [b], recommended: "part-of=mariadb,component=secondary"}
  want:
    workloads:
      - "Workload/r (mysql): [2 all-but-one]"
    primaries: [r-primary-0]
    refused: []

- name: old labels
  sets:
    - {name: r-master, nodes: [a], labels: "app=mariadb,release=r,component=master"}
    - {name: r-slave, nodes: [b], labels: "app=mariadb,release=r,component=slave"}
  want:
    workloads:
      - "Workload/r (mysql): [2 all-but-one]"
    primaries: [r-master-0]
    refused: []
