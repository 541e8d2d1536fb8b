name: elasticsearch
title: Elasticsearch
installedBy: chart
testedOn: models

members:
  - selector: app.kubernetes.io/name in (elasticsearch,opensearch)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: members
    tolerates: minority
