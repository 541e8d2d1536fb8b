name: cloudnative-pg
title: CloudNativePG
testedOn: captures
cannotSee: [whether a Ready replica is streaming]

resource: {group: postgresql.cnpg.io, version: v1, kind: Cluster, plural: clusters}

members:
  - owner: Cluster.postgresql.cnpg.io
    replicaLabel: cnpg.io/instanceName

groups:
  - name: instances
    desired: .spec.instances
    primary: cnpg.io/instanceRole=primary

# It switches the primary over on a cordon, and it alone creates an evicted pod again.
operator:
  pods: [app.kubernetes.io/name=cloudnative-pg]
  leases: [db9c8771.cnpg.io]
  neededFor: drain
rolls: operator

states:
  - state: stopped
    when: [{condition: cnpg.io/hibernation, in: ["True"]}]
  - state: paused
    when: [{path: '.metadata.annotations.cnpg\.io/reconciliationLoop', in: [disabled]}]
    message: Reconciliation is disabled, so a cordon moves no primary and an evicted instance does not come back.
    remedy:
      - say: "Find out why it was disabled, and then enable it:"
        run: ["kubectl -n {namespace} annotate cluster.postgresql.cnpg.io {name} cnpg.io/reconciliationLoop-"]
  - state: needs-human
    when: [{path: .status.phase, in: [Waiting for user action]}]
    message: A supervised update waits for a person to switch the primary over. A drain of its node would do that unwatched.
    detail: &detail [.status.phaseReason]
    since: &since .status.conditions[?(@.type=="Ready")].lastTransitionTime
    refuses: {selector: cnpg.io/instanceRole=replica}
    remedy:
      - say: "Finish the update by promoting a replica:"
        run: ["kubectl -n {namespace} cnpg promote {name} {pod}"]
  - state: needs-human
    when: [{path: .status.phase, in: [Cluster upgrade delayed]}]
    message: The operator has queued an update of the instances, to spread its rollouts over time.
    detail: *detail
    since: *since
    remedy: &status
      - say: "Ask the cluster how its instances are:"
        run: ["kubectl -n {namespace} cnpg status {name}"]
  - state: failed
    when:
      - anyOf:
          - {path: .status.phase, prefix: Cluster cannot}
          - {path: .status.phase, prefix: Instance Status Extraction Error}
          - path: .status.phase
            in:
              - Cluster is unrecoverable and needs manual intervention
              - Unable to create required cluster objects
              - Invalid cluster definition
              - Cluster has incomplete or invalid image catalog
              - Not enough disk space
    message: CloudNativePG cannot reconcile the cluster, and will not switch its primary over until it can.
    detail: *detail
    since: *since
    remedy: *status
  - state: progressing
    when: [{path: .status.phase, in: [Switchover in progress, Failing over, Promoting to primary cluster]}]
    action: Switchover
    message: The change of primary has not finished.
    detail: [.status.phaseReason, .status.currentPrimary, .status.targetPrimary]
    since: *since
    remedy: *status
  - state: progressing
    when: [{path: .status.phase, in: [Setting up primary, Creating a new replica, Upgrading Postgres major version]}]
    action: Bootstrap
    streams: true
    message: The operator has not finished preparing an instance's data.
    detail: *detail
    since: *since
    remedy: *status
  - state: healthy
    when: [{path: .status.phase, in: [Cluster in healthy state]}]
    detail: *detail
    since: *since
    remedy: *status

  - state: fragile
    when: [{path: '.metadata.annotations.cnpg\.io/fencedInstances', prefix: '["'}]
    message: An instance is fenced. It does not serve, and a fenced primary is never switched over.
    remedy:
      - say: "Find out why it was fenced, and then lift the fence:"
        run: ["kubectl -n {namespace} cnpg fencing off {name} '*'"]
  - state: fragile
    when: [{condition: ContinuousArchiving, in: ["False"]}]
    severity: warning
    message: WAL archiving fails, so the primary's disk is filling and recent changes are in no backup.
    detail: ['.status.conditions[?(@.type=="ContinuousArchiving")].message']
    since: .status.conditions[?(@.type=="ContinuousArchiving")].lastTransitionTime
    remedy: *status
  - state: fragile
    when: [{condition: LastBackupSucceeded, in: ["False"]}, {path: '.status.conditions[?(@.type=="LastBackupSucceeded")].reason', notIn: [BackupStarted]}]
    severity: warning
    message: The last backup failed.
    since: .status.conditions[?(@.type=="LastBackupSucceeded")].lastTransitionTime
    remedy:
      - say: "Look at the backup's error:"
        run: ["kubectl -n {namespace} get backups.postgresql.cnpg.io"]

claims:
  replace:
    - say: "Cordon the node of pod {pod}. If it is not the primary, have the operator replace it with all its claims:"
      run:
        - kubectl -n {namespace} cnpg destroy {name} {pod}

budgets:
  - name: "*-primary"
    opensOn: switchover
    until: CloudNativePG switches over
    remedy:
      - say: "Give the cluster a streaming replica on another node (spec.instances), or accept downtime with spec.enablePDB: false:"
        run:
          - kubectl -n {namespace} cnpg status {name}
          - kubectl -n {namespace} edit cluster.postgresql.cnpg.io {name}

readyBeforeCaughtUp: true
probes:
  - ports: [metrics]
    metrics: /metrics
    answers: cnpg_pg_replication_in_recovery >= 0
    behind:
      # The primary of a replica cluster may be fed from an archive.
      - {selector: cnpg.io/instanceRole=replica, when: cnpg_pg_replication_is_wal_receiver_up == 0, why: is not streaming from the primary}
      - {selector: cnpg.io/instanceRole=replica, when: cnpg_pg_replication_lag > 300, why: has over five minutes of changes to replay}
