name: zalando
title: Zalando's Postgres operator
testedOn: captures
cannotSee: [replication lag, whether a node_readiness_label or a maintenance window delays a switchover]

resource: {group: acid.zalan.do, version: v1, kind: postgresql, plural: postgresqls}

members:
  - selector: application=spilo
    instance: [cluster-name]

groups:
  - name: instances
    primary: spilo-role in (master,primary)

# Only Patroni shows whether a member runs, in an annotation on its pod.
jsonAnnotations: [status]
down:
  - annotations: status.state,status.state!=running
    why: Patroni says that Postgres is not running there
    remedy: &reinit
      - say: "Ask Patroni. If a replica cannot recover, copy it afresh with patronictl reinit:"
        run: ["kubectl -n {namespace} exec {pod} -- patronictl list"]
  - annotations: status.role=replica,status.replication_state,status.replication_state!=streaming
    why: Patroni says that it is not streaming from the primary
    remedy: *reinit

  # From 3.0.4 Patroni leaves the key out unless a replica streams, or restores from an archive.
  - annotations: status.role=replica,!status.replication_state,status.version,status.version notin (1.5.0,1.5.1,1.5.2,1.5.3,1.5.4,1.5.5,1.5.6,1.6.0,1.6.1,1.6.2,1.6.3,1.6.4,1.6.5,2.0.0,2.0.1,2.0.2,2.1.0,2.1.1,2.1.2,2.1.3,2.1.4,2.1.5,2.1.6,2.1.7,3.0.0,3.0.1,3.0.2,3.0.3)
    why: Patroni says that it is not streaming from the primary
    remedy: *reinit

operator:
  pods: [name=postgres-operator, app.kubernetes.io/name=postgres-operator]
  neededFor: drain
  refuses: spilo-role in (master,primary)
rolls: operator

# The status describes the operator's last pass, and not the database.
states:
  - state: failed
    when: [{path: .status.PostgresClusterStatus, in: [CreateFailed, UpdateFailed, SyncFailed, Invalid]}]
    message: The operator's last pass failed, and the switchover that a drain needs may fail in the same way.
    remedy: &events
      - say: "The status gives no cause, so read the events, and ask Patroni:"
        run:
          - kubectl -n {namespace} describe postgresql.acid.zalan.do {name}
          - kubectl -n {namespace} exec {pod} -- patronictl list
  - state: progressing
    when: [{pod: {annotations: zalando-postgres-operator-rolling-update-required=true}}]
    action: RollingUpdate
    message: The operator has not restarted every pod that it has marked for a rolling update.
    remedy: *events
  - state: progressing
    when: [{path: .status.PostgresClusterStatus, in: [Creating, Updating]}]
    action: Updating
    message: The operator has not finished creating or updating the cluster.
    remedy: *events
  - state: healthy
    when: [{path: .status.PostgresClusterStatus, in: [Running]}]
    remedy: *events

claims:
  droppable: true

budgets:
  - pods: {selector: "spilo-role in (master,primary)"}
    opensOn: switchover
    movesLonePrimary: true
    until: the Postgres operator switches over
    remedy:
      - say: "Switch over by hand. The operator gives up after 20 minutes, and does not begin while the node has its node_readiness_label:"
        run:
          - kubectl -n {namespace} exec -it {pod} -- patronictl switchover

probesOf: patroni
