name: cockroachdb
title: CockroachDB
installedBy: chart
testedOn: chart
cannotSee: [under-replicated ranges, replication factors, localities]

members:
  - selector: app.kubernetes.io/name=cockroachdb,app.kubernetes.io/component notin (init,client)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app=cockroachdb

# A range has three replicas by default, however many nodes there are.
groups:
  - name: nodes
    tolerates: minority
  - name: range replicas
    tolerates: 1

claims:
  replace:
    - say: Cordon the node of pod {pod}. Move its ranges away with cockroach node decommission, and then give it an empty volume.
