- name: a zone may share a node, but two zones may not
  recommended: name=mimir,instance=r
  sets:
    - {name: ingester-zone-a, nodes: [a, a], labels: rollout-group=ingester}
    - {name: ingester-zone-b, nodes: [b, c], labels: rollout-group=ingester}
    - {name: ingester-zone-c, nodes: [c, d], labels: rollout-group=ingester}
  want:
    workloads:
      - "Workload/ingester (rollout-operator): [6 one-domain]"
    refused: [c]

- name: Mimir and Loki call their groups the same
  sets:
    - {name: loki-ingester-zone-a, nodes: [a], recommended: "name=loki,instance=loki", labels: rollout-group=ingester}
    - {name: loki-ingester-zone-b, nodes: [b], recommended: "name=loki,instance=loki", labels: rollout-group=ingester}
    - {name: loki-ingester-zone-c, nodes: [c], recommended: "name=loki,instance=loki", labels: rollout-group=ingester}
    - {name: mimir-ingester-zone-a, nodes: [a], recommended: "name=mimir,instance=mimir", labels: rollout-group=ingester}
    - {name: mimir-ingester-zone-b, nodes: [b], recommended: "name=mimir,instance=mimir", labels: rollout-group=ingester}
    - {name: mimir-ingester-zone-c, nodes: [c], recommended: "name=mimir,instance=mimir", labels: rollout-group=ingester}
  want:
    workloads:
      - "Workload/loki-ingester-zone (rollout-operator): [3 one-domain]"
      - "Workload/mimir-ingester-zone (rollout-operator): [3 one-domain]"
    refused: []
