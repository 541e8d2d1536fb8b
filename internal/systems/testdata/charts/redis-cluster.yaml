- name: two of six may be all of a shard
  recommended: name=redis-cluster,instance=r
  sets:
    - {name: r, nodes: [a, a, b, c, d, e]}
  want:
    workloads:
      - "StatefulSet/r (redis-cluster): [6 1]"
    refused: [a]

- name: six apart, under an alias
  recommended: name=cache,instance=r
  sets:
    - {name: r, nodes: [a, b, c, d, e, f], ports: [tcp-redis, tcp-redis-bus]}
  want:
    workloads:
      - "StatefulSet/r (redis-cluster): [6 1]"
    refused: []
