name: eck
title: Elasticsearch (ECK)
testedOn: captures
cannotSee: [indices without replicas]

resource: {group: elasticsearch.k8s.elastic.co, version: v1, kind: Elasticsearch, plural: elasticsearches}

members:
  - owner: Elasticsearch.elasticsearch.k8s.elastic.co
naming: resource

# A shard's copies stay within one tier. A node with the data role is in them all.
groups:
  - name: master nodes
    selector: elasticsearch.k8s.elastic.co/node-master=true
    tolerates: minority
  - name: data nodes
    selector: elasticsearch.k8s.elastic.co/node-data=true
    tolerates: 1
  - name: hot nodes
    selector: elasticsearch.k8s.elastic.co/node-data_hot=true,elasticsearch.k8s.elastic.co/node-data!=true
    tolerates: 1
  - name: content nodes
    selector: elasticsearch.k8s.elastic.co/node-data_content=true,elasticsearch.k8s.elastic.co/node-data!=true
    tolerates: 1
  - name: warm nodes
    selector: elasticsearch.k8s.elastic.co/node-data_warm=true,elasticsearch.k8s.elastic.co/node-data!=true
    tolerates: 1
  - name: cold nodes
    selector: elasticsearch.k8s.elastic.co/node-data_cold=true,elasticsearch.k8s.elastic.co/node-data!=true
    tolerates: 1

operator:
  pods: [control-plane=elastic-operator, app.kubernetes.io/name=elastic-operator]
  leases: [elastic-operator-leader]
  neededFor: status
  vouchesForData: true
rolls: operator

states:
  - state: paused
    when:
      - anyOf:
          - {path: '.metadata.annotations.eck\.k8s\.elastic\.co/managed', in: ["false"]}
          - {path: '.metadata.annotations.common\.k8s\.elastic\.co/pause', in: ["true"]}
    message: ECK has been told not to manage the cluster, so its health and its PodDisruptionBudget are frozen.
    remedy:
      - say: "Find out why, and then have it managed again:"
        run: ["kubectl -n {namespace} annotate elasticsearch {name} eck.k8s.elastic.co/managed- common.k8s.elastic.co/pause-"]
  - state: paused
    when: [{path: '.metadata.annotations.eck\.k8s\.elastic\.co/pause-orchestration', in: ["true"]}]
    keepsStatus: true
    message: Orchestration is paused, so changes to the spec wait.
    remedy:
      - say: "Find out why, and then resume it and let any rollout finish:"
        run: ["kubectl -n {namespace} annotate elasticsearch {name} eck.k8s.elastic.co/pause-orchestration-"]
  - state: failed
    when: [{path: .status.phase, in: [Stalled]}]
    message: A scale-down has stalled, because a shard cannot leave its node.
    detail: ['.status.inProgressOperations.downscale.nodes[*].explanation']
    remedy:
      - say: "Ask GET _cluster/allocation/explain why the shard cannot move, or raise the node set's count again:"
        run: ["kubectl -n {namespace} edit elasticsearch {name}"]
  - state: failed
    when: [{path: .status.phase, in: [Invalid]}]
    message: ECK refuses the spec, and does not reconcile the cluster until it is corrected.
  - state: progressing
    when: [{path: .status.phase, in: [MigratingData]}]
    action: MigratingData
    streams: true
    message: Shards have not finished leaving the nodes that are being removed.
  - state: progressing
    when: [{path: .status.phase, in: [ApplyingChanges]}]
    action: ApplyingChanges
    message: ECK has not finished applying changes.
    detail:
      - .status.conditions[?(@.type=="ReconciliationComplete")].message
      - .status.inProgressOperations.upgrade.nodes[*].predicate
    remedy:
      - say: "See what it waits for. It restarts no node while the cluster is red, or yellow for another cause than the rollout:"
        run: ["kubectl -n {namespace} get elasticsearch {name} -o jsonpath='{.status.inProgressOperations}'"]
  - state: unapplied
    when: [{path: .status.observedGeneration, lessThan: .metadata.generation}]
    severity: warning
    message: ECK has not taken up the latest spec.
  - state: healthy
    when: [{path: .status.phase, in: [Ready]}]

  - state: lost
    when: [{path: .status.health, in: [red]}]
    message: Elasticsearch is red, so a primary shard is on no node.
    remedy: &allocation
      - say: "Ask GET _cluster/allocation/explain why the shard is unassigned, and drain no node until the cluster is green:"
        run: ["kubectl -n {namespace} get elasticsearch {name} --watch"]
  # A single node is yellow for good if any index asks for a replica.
  - state: fragile
    when: [{path: .status.health, in: [yellow]}, {minReplicas: 2}]
    message: Elasticsearch is yellow, so a shard may have only one copy.
    remedy: *allocation
  - state: unknown
    when: [{path: .status.health, in: [unknown]}]
    severity: blocker
    message: ECK cannot reach Elasticsearch, so nothing shows that it can spare a node.
    detail: ['.status.conditions[?(@.type=="ElasticsearchIsReachable")].message']
    remedy:
      - say: "Check that the cluster has a master, and that no NetworkPolicy keeps the operator from port 9200:"
        run: ["kubectl -n {namespace} logs {pod} --tail=50", "kubectl -n {namespace} get networkpolicies"]
  - state: ok
    when: [{path: .status.health, in: [green, yellow]}]

claims:
  replace:
    - say: "Rename the node set of pod {pod}, or lower its count, so that ECK moves the shards off it first:"
      run: ["kubectl -n {namespace} edit elasticsearch {name}"]

budgets:
  - owner: Elasticsearch.elasticsearch.k8s.elastic.co
    opensOn: recovery
    until: Elasticsearch has two nodes of each role and is green, as ECK closes it while it is not green
    remedy:
      - say: "Get the cluster green, with at least two master, data and ingest nodes:"
        run:
          - kubectl -n {namespace} get elasticsearch
