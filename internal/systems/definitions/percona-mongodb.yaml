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
# member and the arbiter from going together. Hidden members vote, but come last.
groups:
  - name: replica set
    selector: app.kubernetes.io/component notin (nonVoting,mongos)
    splitBy: app.kubernetes.io/replset
    tolerates: minority
    votes: {most: 7, odd: true}
    withoutData: app.kubernetes.io/component=arbiter
    primaryInStatus: {members: .status.replsets.*.members, field: stateStr, is: PRIMARY}

operator:
  pods:
    - name=percona-server-mongodb-operator
    - app.kubernetes.io/name in (percona-server-mongodb-operator,psmdb-operator)
  leases: [08db0feb.percona.com]
  neededFor: status
# SmartUpdate sets the StatefulSets to OnDelete.
rolls: operator

# The conditions are not read: they are added, and never set to False.
states:
  # This operator's pause stops the database.
  - state: stopped
    when:
      - {path: .spec.pause, in: ["true"]}
  - state: failed
    when:
      - {path: .status.state, in: [error]}
    message: The Percona operator cannot reconcile the cluster.
    detail: [.status.message]
  - state: needs-human
    when:
      - {path: .status.state, in: [initializing]}
      - {path: .spec.updateStrategy, in: [OnDelete]}
    message: The cluster is not ready, and with updateStrategy OnDelete the operator replaces no pod.
    remedy:
      - say: "Delete the outdated pods one at a time and the primary last, or set updateStrategy to SmartUpdate:"
        run:
          - kubectl -n {namespace} edit perconaservermongodb {name}
  - state: progressing
    when:
      - {path: .status.state, in: [initializing, stopping]}
    message: The Percona operator has not brought the cluster to the state that its spec asks for.
    remedy: &waiting
      - say: "An update waits for a running backup, and for every container to be Ready, the backup agents included:"
        run:
          - kubectl -n {namespace} get psmdb-backup
          - kubectl -n {namespace} get pods -l app.kubernetes.io/instance={name}
  - state: unapplied
    when:
      - {path: .status.observedGeneration, lessThan: .metadata.generation}
    message: The Percona operator has not applied the latest spec.
  - state: healthy
    when:
      - {path: .status.state, in: [ready]}
    remedy: *waiting

  # Before 1.22 a member was Ready whatever its state.
  - state: fragile
    when:
      - {path: .status.replsets.*.members.*.stateStr, in: [STARTUP2]}
    message: A member is still making its first copy of the data.
    streams: true
    remedy: &members
      - say: "See which member it is, and then ask it for rs.status():"
        run:
          - kubectl -n {namespace} get perconaservermongodb {name} -o jsonpath='{.status.replsets}'
  - state: fragile
    when:
      - {path: .status.replsets.*.members.*.stateStr, notIn: [PRIMARY, SECONDARY, ARBITER]}
    message: A member of a replica set is neither primary, secondary nor arbiter.
    remedy: *members
  # A secondary site has its primary elsewhere.
  - state: fragile
    when:
      - {path: .status.replsets.*.members.*.stateStr, exists: true}
      - not: {path: .status.replsets.*.members.*.stateStr, in: [PRIMARY]}
      - not: {path: .spec.unmanaged, in: ["true"]}
      - {path: ".spec.replsets[*].externalNodes[*].votes", exists: false}
    message: No member is the primary.
    remedy: *members

claims:
  replace:
    - say: Cordon the node of pod {pod}. If rs.status() shows it as SECONDARY, and the others as healthy, delete its claim and then the pod, which an initial sync fills.

probesOf: mongodb
