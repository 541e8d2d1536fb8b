name: zookeeper
title: ZooKeeper
installedBy: chart
testedOn: models

members:
  - selector: app.kubernetes.io/name in (zookeeper)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app=zookeeper

groups:
  - name: members
    tolerates: minority

claims:
  replace:
    - say: Cordon the node of pod {pod}, and replace the member while it is a follower and all the others serve.
