- name: controllers are brokers too
  recommended: name=kafka,instance=r
  sets:
    - {name: r-controller, nodes: [a, b, c], recommended: component=controller-eligible, ports: [controller, client, interbroker]}
    - {name: r-broker, nodes: [a, d], recommended: component=broker, ports: [client, interbroker]}
  want:
    workloads:
      - "Workload/r (kafka): [the controllers 3 minority] [the brokers 5 1]"
    refused: [a]

- name: a controller that is no broker may share a node with one
  recommended: name=kafka,instance=r
  sets:
    - {name: r-controller, nodes: [a, b, c], recommended: component=controller-eligible, ports: [controller]}
    - {name: r-broker, nodes: [a, b, c], recommended: component=broker, ports: [client, interbroker]}
  want:
    workloads:
      - "Workload/r (kafka): [the controllers 3 minority] [the brokers 3 1]"
    refused: []

- name: ZooKeeper votes for two brokers
  recommended: name=kafka,instance=r
  sets:
    - {name: r-kafka, nodes: [a, b], recommended: component=kafka}
    - {name: r-zookeeper, nodes: [a, b, c], recommended: "name=zookeeper,component=zookeeper"}
  want:
    workloads:
      - "StatefulSet/r-kafka (kafka): [2 1]"
      - "StatefulSet/r-zookeeper (zookeeper): [3 minority]"
    refused: []
