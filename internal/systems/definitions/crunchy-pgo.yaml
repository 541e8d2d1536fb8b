name: crunchy-pgo
title: Crunchy PGO
testedOn: captures
cannotSee: [replication lag]

resource: {group: postgres-operator.crunchydata.com, version: v1beta1, kind: PostgresCluster, plural: postgresclusters}

# Each instance is a StatefulSet of one pod. The backup repository's is no member.
members:
  - owner: PostgresCluster.postgres-operator.crunchydata.com
    selector: postgres-operator.crunchydata.com/data=postgres
naming: resource

groups:
  - name: instances
    primary: postgres-operator.crunchydata.com/role in (master,primary)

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

operator:
  pods: [postgres-operator.crunchydata.com/control-plane]
  leases: [cpk-leader-election-lease]
  neededFor: status
rolls: operator

states:
  - state: stopped
    when: [{path: .spec.shutdown, in: ["true"]}]
  - state: paused
    when: [{path: .spec.paused, in: ["true"]}]
    message: Reconciliation is paused, so changes to the spec wait.
    remedy:
      - say: "Find out why, and then resume it and let any rollout finish:"
        run: ["kubectl -n {namespace} patch postgrescluster {name} --type merge -p '{\"spec\":{\"paused\":false}}'"]
  - state: needs-human
    when: [{path: '.status.conditions[?(@.type=="Progressing")].reason', in: [Paused]}]
    message: Backups were removed from the spec, and the operator applies nothing until a person confirms that.
    remedy:
      - say: "Put spec.backups back. Only if the backups should be deleted, confirm it:"
        run: ["kubectl -n {namespace} annotate postgrescluster {name} postgres-operator.crunchydata.com/authorizeBackupRemoval=true"]
  - state: progressing
    when: [{condition: PGBackRestoreProgressing, in: ["True"]}]
    action: Restore
    streams: true
    message: A restore has not finished.
  - state: failed
    when: [{condition: PersistentVolumeResizeError, in: ["True"]}]
    severity: warning
    message: A volume could not be resized.
  # No other error reaches the status.
  - state: unapplied
    when:
      - anyOf:
          - {path: .status.observedGeneration, lessThan: .metadata.generation}
          - {path: .spec.image, notImageOf: postgres-operator.crunchydata.com/data=postgres}
    severity: warning
    message: The operator has not applied the latest spec. Only its log and the events say why.
  - state: healthy
    when: [{path: .status.observedGeneration, exists: true}]

  - state: fragile
    when:
      - anyOf:
          - {condition: PGBackRestRepoHostReady, in: ["False"]}
          - {condition: PGBackRestReplicaRepoReady, in: ["False"]}
          - {condition: PGBackRestReplicaCreate, in: ["False"]}
          - {condition: PGBackRestManualBackupSuccessful, in: ["False"]}
    severity: warning
    message: pgBackRest has no working repository, or a backup has not succeeded.

claims:
  replace:
    - say: "If pod {pod} is a replica, cordon its node and delete its StatefulSet and its PersistentVolumeClaims. See which it is:"
      run: ["kubectl -n {namespace} exec {pod} -- patronictl list"]
