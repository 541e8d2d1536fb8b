name: rabbitmq
title: RabbitMQ
installedBy: chart
testedOn: chart
cannotSee: [whether a member is quorum-critical, queues without replicas]

members:
  - selector: app.kubernetes.io/name=rabbitmq,app.kubernetes.io/component notin (metrics,exporter)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app in (rabbitmq,rabbitmq-ha),release
    instance: [release, app]

groups:
  - name: members
    tolerates: minority

claims:
  replace:
    - say: Cordon the node of pod {pod}. Remove the member with rabbitmqctl forget_cluster_node, give it an empty volume, and restore its replicas with rabbitmq-queues grow.
