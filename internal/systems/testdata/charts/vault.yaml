- name: integrated storage votes
  recommended: name=vault,instance=r
  sets:
    - {name: r, nodes: [a, a, b], labels: component=server}
  podLabels: {r-2: vault-active=true}
  want:
    workloads:
      - "StatefulSet/r (vault): [3 minority]"
    primaries: [r-2]
    refused: [a]

- name: a sealed server is down, though Ready
  recommended: name=vault,instance=r
  sets:
    - {name: r, nodes: [a, b, c], labels: component=server}
  podLabels: {r-1: vault-sealed=true}
  want:
    workloads:
      - "StatefulSet/r (vault): [3 minority]"
    refused: [a, c]

- name: an unsealed one is up
  recommended: name=vault,instance=r
  sets:
    - {name: r, nodes: [a, b, c], labels: component=server}
  podLabels: {r-1: vault-sealed=false}
  want:
    workloads:
      - "StatefulSet/r (vault): [3 minority]"
    refused: []

- name: external storage does not vote
  recommended: name=vault,instance=r
  sets:
    - {name: r, nodes: [a, b], labels: component=server, claim: none}
  want:
    workloads:
      - "StatefulSet/r (vault): [2 all-but-one]"
    refused: []

- name: a volume for audit logs is no integrated storage
  recommended: name=vault,instance=r
  sets:
    - {name: r, nodes: [a, b], labels: component=server, claim: audit}
  want:
    workloads:
      - "StatefulSet/r (vault): [2 all-but-one]"
    refused: []
