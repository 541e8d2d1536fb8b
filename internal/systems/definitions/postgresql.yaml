name: postgresql
title: PostgreSQL
installedBy: chart
testedOn: models

members:
  - selector: app.kubernetes.io/name in (postgresql)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: servers
    primary: app.kubernetes.io/component=primary

claims:
  droppable: true
