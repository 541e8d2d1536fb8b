name: casskop
title: Cassandra (CassKop)
testedOn: captures
cannotSee: [replication factors, whether a Ready member is up in the ring]

resource:
  group: db.orange.com
  version: v2
  kind: CassandraCluster
  plural: cassandraclusters
  hook: casskop
  keep:
    - .spec.cassandraImage
    - .spec.nodesPerRacks
    - .spec.noCheckStsAreEqual
    - .spec.topology.dc[*].name
    - .spec.topology.dc[*].nodesPerRacks
    - .spec.topology.dc[*].rack[*].name
    - .spec.topology.dc[*].rack[*].rollingPartition
    - .status.phase
    - .status.lastClusterAction
    - .status.lastClusterActionStatus
    - .status.cassandraRackStatus
  hash:
    - .spec.topology.dc[*].rack[*].config

members:
  - owner: CassandraCluster.db.orange.com

groups:
  - name: datacenter
    splitBy: cassandraclusters.db.orange.com.dc
    tolerates: one-domain

operator:
  pods:
    - name in (casskop,cassandra-k8s-operator)
    - app=casskop
  neededFor: status

claims:
  replace:
    - say: Cordon the node of pod {pod}, and replace the member with CassKop's remove operation, or with replace_address_first_boot.
