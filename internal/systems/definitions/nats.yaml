name: nats
title: NATS
installedBy: chart
testedOn: models

members:
  - selector: app.kubernetes.io/name in (nats)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: members
    tolerates: minority
