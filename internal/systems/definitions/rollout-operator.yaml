name: rollout-operator
title: Grafana's rollout-operator
testedOn: models

members:
  - selector: rollout-group
    instance: [rollout-group]

groups:
  - name: zones
    tolerates: one-domain
