name: redpanda
title: Redpanda
installedBy: chart
testedOn: models

members:
  - selector: app.kubernetes.io/name in (redpanda)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: members
    tolerates: minority
