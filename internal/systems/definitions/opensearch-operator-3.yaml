name: opensearch-operator-3
title: OpenSearch (operator, from 3.0)
testedOn: models
cannotSee: [indices without replicas]
like: opensearch-operator

resource: {group: opensearch.org, version: v1, kind: OpenSearchCluster, plural: opensearchclusters}
members:
  - owner: OpenSearchCluster.opensearch.org
naming: resource
groups:
  - name: cluster managers
    selector: opensearch.role in (master,cluster_manager)
    tolerates: minority
  # The label names one role of a pool, so any pool with claims may hold shards.
  - name: data nodes
    selector: holdpoint.io/claims
    tolerates: 1
