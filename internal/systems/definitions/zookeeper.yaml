name: zookeeper
title: ZooKeeper
installedBy: chart
testedOn: chart
cannotSee: [observers]

members:
  - selector: app.kubernetes.io/name=zookeeper
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  # A subchart's alias replaces the name, but not the component.
  - selector: app.kubernetes.io/component=zookeeper
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app in (zookeeper,cp-zookeeper)

groups:
  - name: servers
    tolerates: minority

claims:
  replace:
    - say: Cordon the node of pod {pod}, and replace the member while it is a follower and all the others serve.
