name: nats
title: NATS
installedBy: chart
testedOn: chart
cannotSee: [how many replicas a stream has, JetStream that keeps its streams in memory]

members:
  - selector: app.kubernetes.io/name=nats,app.kubernetes.io/component notin (nats-box,surveyor)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

# Servers vote only with JetStream, which is what their volumes are for. A
# stream mostly has three replicas, however many servers there are.
groups:
  - name: JetStream servers
    selector: holdpoint.io/claims
    tolerates: minority
  - name: stream replicas
    selector: holdpoint.io/claims
    tolerates: 1

claims:
  replace:
    - say: Cordon the node of pod {pod}. Give it an empty volume only if nats stream report shows current replicas elsewhere for each of its streams.

readyBeforeCaughtUp: true
