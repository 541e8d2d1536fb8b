name: consul
title: Consul
installedBy: chart
testedOn: chart
cannotSee: [which server is the leader, read replicas]

# Only servers vote. Clients and gateways are no members.
members:
  - selector: app=consul,component=server
    instance: [release]
  # HashiCorp's chart gives its servers these labels whatever it is called.
  - selector: hasDNS=true,component=server
    instance: [release, app]
  - selector: app.kubernetes.io/name=consul,app.kubernetes.io/component=server
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app.kubernetes.io/name=consul,!app.kubernetes.io/component,!component
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: servers
    tolerates: minority

claims:
  replace:
    - say: Cordon the node of pod {pod}. Remove the server with consul operator raft remove-peer, and let it join again with an empty volume.
