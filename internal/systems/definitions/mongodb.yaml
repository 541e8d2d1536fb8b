name: mongodb
title: MongoDB
installedBy: chart
testedOn: models

members:
  - selector: app.kubernetes.io/name in (mongodb)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: members
    tolerates: minority
