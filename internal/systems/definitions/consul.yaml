name: consul
title: Consul
installedBy: chart
testedOn: models

members:
  - selector: app.kubernetes.io/name in (consul)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: members
    tolerates: minority
