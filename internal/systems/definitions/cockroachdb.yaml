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
    - say: If a range has as many replicas as there are nodes, add a node first. Then cordon the node of pod {pod}, move its ranges away with cockroach node decommission, and then give it an empty volume.

readyBeforeCaughtUp: true
probes:
  - ports: [http, "8080"]
    metrics: /_status/vars
    answers: ranges_underreplicated >= 0
    cannotSpare:
      - {when: ranges_unavailable > 0, why: has ranges without a majority}
      - {when: ranges_underreplicated > 0, why: has ranges that lack a replica}
