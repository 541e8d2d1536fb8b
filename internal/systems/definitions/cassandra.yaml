name: cassandra
title: Cassandra
installedBy: chart
testedOn: models

members:
  - selector: app.kubernetes.io/name in (cassandra,scylla)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app in (cassandra,scylla)

groups:
  - name: members
    tolerates: one-domain

claims:
  replace:
    - say: Cordon the node of pod {pod}, and replace the member with replace_address_first_boot.
