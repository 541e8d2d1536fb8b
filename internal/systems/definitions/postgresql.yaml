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
