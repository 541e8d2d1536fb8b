name: kafka
title: Kafka
installedBy: chart
testedOn: models

members:
  - selector: app.kubernetes.io/name in (kafka)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: controllers
    selector: app.kubernetes.io/component in (controller,controller-eligible)
    tolerates: minority
  - name: brokers
    selector: app.kubernetes.io/component!=controller
    tolerates: 1
