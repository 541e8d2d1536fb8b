- name: bookies, ZooKeeper and brokers
  sets:
    - {name: r-bookie, nodes: [a, a, b, c], labels: "app=pulsar,release=r,cluster=r,component=bookie"}
    - {name: r-zookeeper, nodes: [d, e, f], labels: "app=pulsar,release=r,cluster=r,component=zookeeper"}
    - {name: r-broker, nodes: [d, d, e], claim: none, labels: "app=pulsar,release=r,cluster=r,component=broker"}
  want:
    workloads:
      - "StatefulSet/r-bookie (pulsar): [4 1]"
      - "StatefulSet/r-broker (): [3 all-but-one]"
      - "StatefulSet/r-zookeeper (pulsar): [3 minority]"
    refused: [a]
