name: pravega-zookeeper
title: ZooKeeper (pravega's operator)
testedOn: captures

resource:
  group: zookeeper.pravega.io
  version: v1beta1
  kind: ZookeeperCluster
  plural: zookeeperclusters
  hook: pravega
  keep:
    - .spec.replicas
    - .spec.image.repository
    - .spec.image.tag
    - .status.metaRootCreated
    - .status.replicas
    - .status.readyReplicas
    - .status.currentVersion
    - .status.targetVersion
    - .status.members
    - .status.conditions

members:
  - owner: ZookeeperCluster.zookeeper.pravega.io

groups:
  - name: servers
    tolerates: minority

operator:
  pods:
    - component=zookeeper-operator
    - name=zookeeper-operator
  neededFor: status

claims:
  replace:
    - say: Cordon the node of pod {pod}, and replace the member while it is a follower and all the others serve.
