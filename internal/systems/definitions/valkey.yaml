name: valkey
title: Valkey
installedBy: chart
testedOn: chart
cannotSee: [whether a Ready replica has caught up, a Sentinel quorum above the majority]

members:
  - selector: app.kubernetes.io/name=valkey,app.kubernetes.io/component in (master,primary,replica,node,sentinel)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  # A subchart's alias replaces the name, but not the container's.
  - selector: app.kubernetes.io/component in (primary,replica,node),containers.holdpoint.io/valkey
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app.kubernetes.io/name=valkey,app.kubernetes.io/component notin (metrics,exporter,proxy,haproxy)
    byResemblance: true

groups:
  # Read replicas do not vote.
  - name: servers
    selector: app.kubernetes.io/component notin (node,sentinel),!containers.holdpoint.io/sentinel,!containers.holdpoint.io/valkey-sentinel
    primary: app.kubernetes.io/component in (master,primary)
    fixedPrimary: true
  # A failover needs a majority of the Sentinels, which mostly run beside the servers.
  - name: Sentinels
    selector: app.kubernetes.io/component in (node,sentinel)
    or:
      - containers.holdpoint.io/sentinel
      - containers.holdpoint.io/valkey-sentinel
    tolerates: minority
    primary: isPrimary=true

# An empty replica gets a full copy from the primary.
claims:
  droppable: true

readyBeforeCaughtUp: true
probesOf: redis
