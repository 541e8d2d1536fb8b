- name: two of three share a node
  recommended: name=mariadb-galera,instance=r
  sets:
    - {name: r, nodes: [a, a, b]}
  want:
    workloads:
      - "StatefulSet/r (galera): [3 minority]"
    refused: [a]

- name: three apart, under an alias
  recommended: name=db,instance=r
  sets:
    - {name: r, nodes: [a, b, c], ports: [mysql, galera, ist, sst]}
  want:
    workloads:
      - "StatefulSet/r (galera): [3 minority]"
    refused: []
