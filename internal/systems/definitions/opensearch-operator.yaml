name: opensearch-operator
title: OpenSearch (operator)
testedOn: models
cannotSee: [indices without replicas]

resource: {group: opensearch.opster.io, version: v1, kind: OpenSearchCluster, plural: opensearchclusters}
members:
  - owner: OpenSearchCluster.opensearch.opster.io
naming: resource
groups:
  - name: cluster managers
    selector: opensearch.role in (master,cluster_manager)
    tolerates: minority
  # The label names one role of a pool, so any pool with claims may hold shards.
  - name: data nodes
    selector: holdpoint.io/claims
    tolerates: 1

# It sets OnDelete on the pools that hold data, and restarts their pods itself.
rolls: operator
states:
  - state: lost
    when: [{path: .status.health, in: [red]}]
    message: OpenSearch is red, so a primary shard is on no node.
    remedy: &allocation
      - say: "Ask GET _cluster/allocation/explain why the shard is unassigned. After a restart, cluster.routing.allocation.enable may have been left at primaries:"
        run: ["kubectl -n {namespace} get opensearchclusters {name} --watch"]
  - state: fragile
    when: [{path: .status.health, in: [yellow]}, {minReplicas: 2}]
    message: OpenSearch is yellow, so a shard may have only one copy.
    remedy: *allocation
