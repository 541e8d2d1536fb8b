name: redpanda
title: Redpanda
installedBy: chart
testedOn: chart
cannotSee: [under-replicated partitions, replication factors, racks]

members:
  - selector: app.kubernetes.io/name=redpanda,app.kubernetes.io/component notin (console,connectors)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

# Every broker votes for the controller. A partition mostly has three replicas,
# however many brokers there are.
groups:
  - name: brokers
    tolerates: minority
  - name: partition replicas
    tolerates: 1

claims:
  replace:
    - say: If a topic has as many replicas as there are brokers, add a broker first. Then cordon the node of pod {pod}, move its partitions away with rpk redpanda admin brokers decommission, and then give it an empty volume.

readyBeforeCaughtUp: true
