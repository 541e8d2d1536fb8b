name: elasticsearch
title: Elasticsearch and OpenSearch
installedBy: chart
testedOn: chart
cannotSee:
  - the cluster's health
  - indices without replicas
  - roles that only the environment gives
  - which releases make one cluster

members:
  - selector: app.kubernetes.io/name in (elasticsearch,opensearch),app.kubernetes.io/component notin (dashboards,kibana,metrics,exporter)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  # Elastic's chart makes a release of each group of nodes.
  - selector: chart=elasticsearch,app,release
    instance: [release, app]
  - selector: app in (elasticsearch,opensearch)
    instance: [release, app]

# Coordinating and ingest nodes are in neither group, as they hold no data.
groups:
  - name: masters
    selector: app.kubernetes.io/component in (master,cluster-manager,opensearch-cluster-master)
    or:
      - chart=elasticsearch,app=elasticsearch-master
      - component=master
      - role=master
      # A node that is given no role has them all.
      - app.kubernetes.io/name,!app.kubernetes.io/component,!component,!role
    tolerates: minority
  # The charts of Elastic and OpenSearch give every role to the group that they call master.
  - name: data nodes
    selector: app.kubernetes.io/component notin (master,cluster-manager,coordinating-only,coordinating,ingest,client,opensearch-cluster-client),component notin (master,client),role notin (master,client,coordinating-only,ingest),app!=elasticsearch-client
    tolerates: 1

claims:
  replace:
    - say: Move the shards off pod {pod} with cluster.routing.allocation.exclude._name, and wait until it holds none. Then cordon its node, and give it an empty volume.

readyBeforeCaughtUp: true
