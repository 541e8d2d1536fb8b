name: patroni
title: PostgreSQL (Patroni)
installedBy: chart
testedOn: models
cannotSee: [replication lag]

members:
  - selector: application=patroni,cluster-name
    instance: [cluster-name]
  - selector: app.kubernetes.io/name=patroni
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app=patroni,release
    instance: [release]

groups:
  - name: members
    selector: "!citus-group"
    primary: role in (master,primary)
  # The coordinator and each worker of Citus have their own data and primary.
  - name: Citus group
    selector: citus-group
    splitBy: citus-group
    primary: role in (master,primary)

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

# Patroni gives an empty replica a new copy of the primary.
claims:
  droppable: true

probes:
  - ports: [patroni, "8008"]
    metrics: /metrics
    answers: patroni_postgres_running >= 0
    behind:
      - {when: patroni_postgres_running == 0, why: says that Postgres is not running}
      - {when: patroni_replica == 1 and patroni_postgres_streaming == 0, why: is not streaming from the primary}
    cannotSpare:
      - {when: patroni_cluster_unlocked == 1, why: says that the cluster has no leader}
