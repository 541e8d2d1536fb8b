name: postgresql
title: PostgreSQL
installedBy: chart
testedOn: chart
cannotSee: [whether a Ready replica is streaming, which member repmgr has made the primary]

members:
  - selector: app.kubernetes.io/name=postgresql,app.kubernetes.io/component in (primary,read)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  # A subchart's alias replaces the name, but not the container's.
  - selector: app.kubernetes.io/component in (primary,read),containers.holdpoint.io/postgresql
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app.kubernetes.io/name=postgresql-ha,app.kubernetes.io/component=postgresql
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app=postgresql,release,role in (master,slave)
    instance: [release]
  - selector: app.kubernetes.io/name in (postgresql,postgres),app.kubernetes.io/component notin (metrics,pgbouncer,pgpool,pgadmin,backup)
    byResemblance: true

groups:
  # repmgr's witness holds no data, and cannot be promoted.
  - name: servers
    selector: app.kubernetes.io/name,role!=witness
    primary: app.kubernetes.io/component=primary
    fixedPrimary: true
  - name: servers
    selector: "!app.kubernetes.io/name"
    primary: role=master
    fixedPrimary: true

# An empty replica copies the primary with pg_basebackup when it starts.
claims:
  droppable: true

readyBeforeCaughtUp: true
# A replica that is cut off reports no lag, so the primary has to count those that follow it.
probes:
  - ports: [http-metrics, metrics, "9187"]
    metrics: /metrics
    answers: pg_up == 1
    leads: pg_replication_is_replica == 0
    behind:
      - {when: pg_replication_lag_seconds > 300, why: has over five minutes of changes to replay}
    cannotSpare:
      - selector: app.kubernetes.io/component=primary
        when: count(pg_stat_replication_pg_current_wal_lsn_bytes) < peers
        why: &fewer is the primary, and a replica is not connected to it
      - {when: pg_replication_is_replica == 0 and count(pg_stat_replication_pg_current_wal_lsn_bytes) < peers, why: *fewer}
      - {when: 'count(pg_stat_replication_pg_current_wal_lsn_bytes{state="catchup"}) > 0', why: has a replica that is still catching up}
