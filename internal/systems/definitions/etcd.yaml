name: etcd
title: etcd
installedBy: chart
testedOn: chart
cannotSee: [which member is the leader, learners]

members:
  - selector: app.kubernetes.io/name=etcd,app.kubernetes.io/component notin (snapshotter,defrag,proxy,gateway)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  # A subchart's alias replaces the name, but not the component.
  - selector: app.kubernetes.io/component=etcd
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app=etcd

groups:
  - name: members
    tolerates: minority

claims:
  replace:
    - say: Cordon the node of pod {pod}. Remove the member with etcdctl member remove, and add it again with an empty volume.
