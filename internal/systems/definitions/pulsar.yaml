name: pulsar
title: Pulsar's bookies and ZooKeeper
installedBy: chart
testedOn: chart
cannotSee: [under-replicated ledgers, write quorums]

# A subchart's alias replaces the app. Brokers and proxies keep no data, and are no members.
members:
  - selector: component in (bookie,bookkeeper,zookeeper),cluster,release
    instance: [release, app, component]
  - selector: app.kubernetes.io/component in (bookie,bookkeeper)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
groups:
  - name: ZooKeeper servers
    selector: component=zookeeper
    tolerates: minority
  # A ledger has two copies by default.
  - name: bookies
    selector: component!=zookeeper
    tolerates: 1

claims:
  replace:
    - say: Cordon the node of pod {pod}. If it is a bookie, add another first if need be, and run bookkeeper shell decommissionbookie before you give it an empty volume.

readyBeforeCaughtUp: true
