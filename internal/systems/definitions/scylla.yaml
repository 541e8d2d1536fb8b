name: scylla
title: ScyllaDB (Scylla Operator)
testedOn: models
cannotSee: [replication factors, the status of a ScyllaDBDatacenter that has no ScyllaCluster]

resource:
  group: scylla.scylladb.com
  version: v1
  kind: ScyllaCluster
  plural: scyllaclusters

# Since 1.15 a ScyllaDBDatacenter of the same name stands between the resource
# and its StatefulSets, one for each rack.
members:
  - owner: ScyllaCluster.scylla.scylladb.com
  - owner: ScyllaDBDatacenter.scylla.scylladb.com
    instance: [scylla/cluster]
  - selector: app.kubernetes.io/name=scylla,scylla/cluster
    instance: [scylla/cluster]
naming: resource

groups:
  - name: members
    tolerates: one-domain

claims:
  replace:
    - say: "Cordon the node of pod {pod}, and have the operator replace the member. Repair it when it is back:"
      run:
        - kubectl -n {namespace} label service {pod} scylla/replace=
        - kubectl -n {namespace} exec {pod} -c scylla -- nodetool repair
