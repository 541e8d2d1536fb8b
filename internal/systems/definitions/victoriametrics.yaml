name: victoriametrics
title: VictoriaMetrics
installedBy: chart
testedOn: chart
cannotSee: [the replication factor]

# The status of a VMCluster is read as any owner's is. The other parts keep only caches.
members:
  - selector: app.kubernetes.io/name=vmstorage
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app.kubernetes.io/name=victoria-metrics-cluster,app=vmstorage
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app.kubernetes.io/name=victoria-metrics-cluster,app.kubernetes.io/component=vmstorage
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
groups:
  - name: storage nodes
    tolerates: 1
