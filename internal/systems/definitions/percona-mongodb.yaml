name: percona-mongodb
title: Percona Server for MongoDB
testedOn: models
cannotSee: [the votes of externalNodes, replication lag]

resource:
  group: psmdb.percona.com
  version: v1
  kind: PerconaServerMongoDB
  plural: perconaservermongodbs

members:
  - selector: app.kubernetes.io/name=percona-server-mongodb,app.kubernetes.io/component in (mongod,cfg,arbiter,hidden,nonVoting,mongos)
    instance: [app.kubernetes.io/instance]
naming: resource

# Each StatefulSet has a PodDisruptionBudget of its own, so nothing keeps a data
# member and the arbiter from going together. Hidden members vote.
groups:
  - name: replica set
    selector: app.kubernetes.io/component notin (nonVoting,mongos)
    splitBy: app.kubernetes.io/replset
    tolerates: minority
    withoutData: app.kubernetes.io/component=arbiter
    primaryInStatus: {members: .status.replsets.*.members, field: stateStr, is: PRIMARY}

claims:
  replace:
    - say: Cordon the node of pod {pod}. If rs.status() shows it as SECONDARY, and the others as healthy, delete its claim and then the pod, which an initial sync fills.
