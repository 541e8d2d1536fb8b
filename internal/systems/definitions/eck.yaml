name: eck
title: Elasticsearch (ECK)
testedOn: models

budgets:
  - owner: Elasticsearch.elasticsearch.k8s.elastic.co
    opensOn: recovery
    until: Elasticsearch has two nodes of each role and is green, as ECK closes it while it is not green
    remedy:
      - say: "Get the cluster green, with at least two master, data and ingest nodes:"
        run:
          - kubectl -n {namespace} get elasticsearch
