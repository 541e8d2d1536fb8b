- name: read replicas do not vote
  recommended: name=redis,instance=r
  sets:
    - {name: r-master, nodes: [a], recommended: component=master}
    - {name: r-replicas, nodes: [b], recommended: component=replica}
  want:
    workloads:
      - "Workload/r (redis): [2 all-but-one]"
    primaries: [r-master-0]
    droppable: [r-replicas-0]
    refused: []

- name: every copy on one node, under an alias
  recommended: name=cache,instance=r
  sets:
    - {name: r-master, nodes: [a], recommended: component=master, containers: [redis]}
    - {name: r-replicas, nodes: [a], recommended: component=replica, containers: [redis]}
  want:
    workloads:
      - "Workload/r (redis): [2 all-but-one]"
    primaries: [r-master-0]
    droppable: [r-replicas-0]
    refused: [a]

- name: Sentinels vote, and any server may be the primary
  recommended: name=redis,instance=r
  sets:
    - {name: r-node, nodes: [a, a, b], recommended: component=node, containers: [redis, sentinel]}
  want:
    workloads:
      - "StatefulSet/r-node (redis): [3 minority]"
    refused: [a]

- name: the primary is labelled on request
  recommended: name=redis,instance=r
  sets:
    - {name: r-node, nodes: [a, b, c], recommended: component=node, containers: [redis, sentinel]}
  podLabels: {r-node-1: isMaster=true}
  want:
    workloads:
      - "StatefulSet/r-node (redis): [3 minority]"
    primaries: [r-node-1]
    droppable: [r-node-0, r-node-2]
    refused: []

- name: only a container shows the Sentinels
  recommended: name=redis,instance=r
  sets:
    - {name: r, nodes: [a, a, b], containers: [redis, sentinel]}
  want:
    workloads:
      - "StatefulSet/r (redis): [3 minority]"
    refused: [a]

- name: no Sentinel, no vote
  recommended: name=redis,instance=r
  sets:
    - {name: r, nodes: [a, a, b], containers: [redis]}
  want:
    workloads:
      - "StatefulSet/r (redis): [3 all-but-one]"
    refused: []

- name: redis-ha
  sets:
    - {name: r-server, nodes: [a, a, b], labels: "app=redis-ha,release=r", containers: [redis, sentinel, split-brain-fix]}
  want:
    workloads:
      - "StatefulSet/r-server (redis): [3 minority]"
    refused: [a]

- name: a cache and a queue are no copies of one another
  recommended: name=redis,instance=r
  sets:
    - {name: cache, nodes: [a], recommended: component=cache}
    - {name: queue, nodes: [a], recommended: component=queue}
  want:
    workloads:
      - "StatefulSet/cache (redis): [1 all-but-one]"
      - "StatefulSet/queue (redis): [1 all-but-one]"
    refused: []

- name: sets that may be shards are also judged one by one
  recommended: name=redis,instance=r
  sets:
    - {name: r-0, nodes: [a, a]}
    - {name: r-1, nodes: [b, c]}
  want:
    workloads:
      - "Workload/r (redis): [the servers 4 all-but-one] [StatefulSet r-0 2 all-but-one] [StatefulSet r-1 2 all-but-one]"
    refused: [a]
