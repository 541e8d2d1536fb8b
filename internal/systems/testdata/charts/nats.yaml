- name: two of five may hold most of a stream
  recommended: name=nats,instance=r
  sets:
    - {name: r, nodes: [a, a, b, c, d], recommended: component=nats, claim: r-nats-js}
  want:
    workloads:
      - "StatefulSet/r (nats): [the JetStream servers 5 minority] [the stream replicas 5 1]"
    refused: [a]

- name: without JetStream nothing votes
  recommended: name=nats,instance=r
  sets:
    - {name: r, nodes: [a, b], recommended: component=nats, claim: none}
  want:
    workloads:
      - "StatefulSet/r (nats): [2 all-but-one]"
    refused: []
