name: rollout-operator
title: Grafana's rollout-operator
testedOn: models

members:
  - selector: rollout-group
    # Mimir, Loki and Tempo each call a group ingester, and can share a namespace.
    instance: [rollout-group, app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: zones
    tolerates: one-domain
