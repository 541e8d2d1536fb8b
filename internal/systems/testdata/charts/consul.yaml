- name: HashiCorp's servers
  sets:
    - {name: r-server, nodes: [a, a, b], labels: "app=consul,release=r,component=server,hasDNS=true"}
  want:
    workloads:
      - "StatefulSet/r-server (consul): [3 minority]"
    refused: [a]

- name: Bitnami's servers
  recommended: name=consul,instance=r
  sets:
    - {name: r, nodes: [a, b, c]}
  want:
    workloads:
      - "StatefulSet/r (consul): [3 minority]"
    refused: []

- name: clients do not vote
  sets:
    - {name: r-client, nodes: [a, b], labels: "app=consul,release=r,component=client", claim: none}
  want:
    workloads:
      - "StatefulSet/r-client (): [2 all-but-one]"
    refused: []
