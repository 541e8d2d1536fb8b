name: redis
title: Redis
installedBy: chart
testedOn: chart
cannotSee: [whether a Ready replica has caught up, a Sentinel quorum above the majority]

members:
  - selector: app.kubernetes.io/name=redis,app.kubernetes.io/component in (master,primary,replica,node,sentinel)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  # A subchart's alias replaces the name, but not the container's.
  - selector: app.kubernetes.io/component in (master,replica,node),containers.holdpoint.io/redis
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app in (redis,redis-ha),release
    instance: [release, app]
  - selector: app.kubernetes.io/name=redis,app.kubernetes.io/component notin (metrics,exporter,proxy,haproxy)
    byResemblance: true

groups:
  # Read replicas do not vote.
  - name: servers
    selector: app.kubernetes.io/name,app.kubernetes.io/component notin (node,sentinel),!containers.holdpoint.io/sentinel,!containers.holdpoint.io/redis-sentinel
    primary: app.kubernetes.io/component in (master,primary)
    fixedPrimary: true
  - name: servers
    selector: "!app.kubernetes.io/name,app=redis,!containers.holdpoint.io/sentinel"
    primary: role=master
    fixedPrimary: true
  # A failover needs a majority of the Sentinels, which mostly run beside the servers.
  - name: Sentinels
    selector: app.kubernetes.io/component in (node,sentinel)
    or:
      - containers.holdpoint.io/sentinel
      - containers.holdpoint.io/redis-sentinel
      - app=redis-ha
    tolerates: minority
    primary: isMaster=true

# An empty replica gets a full copy from the primary.
claims:
  droppable: true

readyBeforeCaughtUp: true
probes:
  - ports: [redis, tcp-redis, valkey, tcp-valkey, "6379"]
    info: true
    answers: loading >= 0
    leads: role{value="master"} == 1
    behind:
      - {when: loading == 1, why: &loading is still loading its data}
      - {when: 'master_link_status{value="down"} == 1', why: &link has no link to its primary or is still copying from it}
      # A primary that comes back after a failover takes itself for one, until a Sentinel tells it.
      - {selector: &sentinel signs.holdpoint.io/votes, when: 'role{value="master"} == 1 and connected_slaves == 0', why: &alone is a primary that no replica follows}
    cannotSpare:
      - {when: 'cluster_state{value="fail"} == 1', why: &slots says that some slots of the cluster have no primary}
  - ports: [sentinel, redis-sentinel, valkey-sentinel, "26379"]
    info: true
    answers: sentinel_masters >= 0
    behind:
      - {when: sentinel_tilt == 1, why: has a Sentinel that distrusts its clock}
      - {when: 'master0{sentinels="1"} == 1', why: has a Sentinel that has not found the others}
      - {when: 'master0{slaves="0"} == 1', why: has a Sentinel that knows no replica to promote}
    cannotSpare:
      - {when: 'master0{status="odown"} == 1', why: has a Sentinel that finds the primary down}
  # The exporter has the password.
  - ports: [metrics, http-metrics, exporter-port, "9121"]
    metrics: /metrics
    answers: redis_up == 1
    leads: redis_instance_info{role="master"} == 1
    behind:
      - {when: redis_loading_dump_file == 1, why: *loading}
      - {when: redis_master_link_up == 0, why: *link}
      - {selector: *sentinel, when: 'redis_instance_info{role="master"} == 1 and redis_connected_slaves == 0', why: *alone}
    cannotSpare:
      - {when: redis_cluster_state == 0, why: *slots}
