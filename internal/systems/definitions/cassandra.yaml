name: cassandra
title: Cassandra and ScyllaDB
installedBy: chart
testedOn: chart
cannotSee: [replication factors, whether a Ready member is up in the ring]

members:
  - selector: app.kubernetes.io/name in (cassandra,scylla,scylladb),app.kubernetes.io/component notin (reaper,manager,metrics)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app in (cassandra,scylla)

groups:
  - name: members
    tolerates: one-domain

claims:
  replace:
    - say: Cordon the node of pod {pod}, and replace the member with replace_address_first_boot.
