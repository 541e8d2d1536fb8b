- name: the arbiter votes
  recommended: name=mongodb,instance=r
  sets:
    - {name: r, nodes: [a, b], recommended: component=mongodb}
    - {name: r-arbiter, nodes: [a], recommended: component=arbiter, claim: none}
  want:
    workloads:
      - "Workload/r (mongodb): [3 minority]"
    refused: [a]

- name: a hidden member does not
  recommended: name=mongodb,instance=r
  sets:
    - {name: r, nodes: [a, b], recommended: component=mongodb}
    - {name: r-arbiter, nodes: [c], recommended: component=arbiter, claim: none}
    - {name: r-hidden, nodes: [a], recommended: component=hidden}
  want:
    workloads:
      - "Workload/r (mongodb): [the voting members 3 minority] [StatefulSet r-hidden 1 all-but-one]"
    refused: []

- name: the arbiter is down, under an alias
  recommended: name=db,instance=r
  sets:
    - {name: r, nodes: [a, b], recommended: component=mongodb, containers: [mongodb]}
    - {name: r-arbiter, nodes: [c], recommended: component=arbiter, containers: [mongodb-arbiter], claim: none}
  unready: [r-arbiter-0]
  want:
    workloads:
      - "Workload/r (mongodb): [3 minority]"
    refused: [a, b]
