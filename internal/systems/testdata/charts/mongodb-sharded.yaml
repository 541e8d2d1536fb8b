- name: each shard has its own majority
  recommended: name=mongodb-sharded,instance=r
  sets:
    - {name: r-configsvr, nodes: [a, b, c], recommended: component=configsvr}
    - {name: r-mongos, nodes: [a, b], recommended: component=mongos, claim: none}
    - {name: r-shard0-data, nodes: [a, b], recommended: component=shardsvr, labels: shard=0}
    - {name: r-shard0-arbiter, nodes: [c], recommended: component=shardsvr-arbiter, labels: shard=0, claim: none}
    - {name: r-shard1-data, nodes: [a, d], recommended: component=shardsvr, labels: shard=1}
    - {name: r-shard1-arbiter, nodes: [d], recommended: component=shardsvr-arbiter, labels: shard=1, claim: none}
  want:
    workloads:
      - "StatefulSet/r-mongos (): [2 all-but-one]"
      - "Workload/r (mongodb-sharded): [the config servers 3 minority] [shard 0 3 minority] [shard 1 3 minority]"
    refused: [d]
