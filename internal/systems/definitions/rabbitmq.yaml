name: rabbitmq
title: RabbitMQ
installedBy: chart
testedOn: models

members:
  - selector: app.kubernetes.io/name in (rabbitmq)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: members
    tolerates: minority
