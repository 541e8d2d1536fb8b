- name: two shards and Keeper
  recommended: name=clickhouse,instance=r
  sets:
    - {name: r-shard0, nodes: [a, b], recommended: component=clickhouse, labels: shard=0}
    - {name: r-shard1, nodes: [a, b], recommended: component=clickhouse, labels: shard=1}
    - {name: r-keeper, nodes: [c, c, d], recommended: component=keeper}
  want:
    workloads:
      - "StatefulSet/r-keeper (clickhouse): [3 minority]"
      - "StatefulSet/r-shard0 (clickhouse): [2 all-but-one]"
      - "StatefulSet/r-shard1 (clickhouse): [2 all-but-one]"
    refused: [c]
