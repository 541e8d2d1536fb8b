name: redis
title: Redis
installedBy: chart
testedOn: models

members:
  - selector: app.kubernetes.io/name in (redis,valkey)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: servers
    primary: app.kubernetes.io/component in (master,primary)

claims:
  droppable: true
