name: etcd
title: etcd
installedBy: chart
testedOn: models

members:
  - selector: app.kubernetes.io/name in (etcd)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: members
    tolerates: minority
