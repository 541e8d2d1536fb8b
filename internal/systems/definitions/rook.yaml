name: rook
title: Rook Ceph
testedOn: models
cannotSee: [the size and failure domain of each pool, which monitor is the leader]

resource:
  group: ceph.rook.io
  version: v1
  kind: CephCluster
  plural: cephclusters

# Each daemon has a Deployment of its own, and often no claim. A canary only
# finds a node for a new monitor.
members:
  - selector: app in (rook-ceph-mon,rook-ceph-floating-mon,rook-ceph-osd,rook-ceph-mgr),!mon_canary
    instance: [app.kubernetes.io/part-of]
    onePerNamespace: true
    withoutClaims: true
naming: resource

# The host of a portable OSD is named after its claim, so for those only a rack
# or a zone is a failure domain that a drain can take away.
groups:
  - name: monitors
    selector: app in (rook-ceph-mon,rook-ceph-floating-mon)
    tolerates: minority
    desired: .spec.mon.count
  - name: OSDs
    selector: app=rook-ceph-osd,portable!=true
    or: ["app=rook-ceph-osd,!topology-location-rack,!topology-location-zone"]
    tolerates: one-domain
    domain: topology-location-host
  - name: OSDs in racks
    selector: app=rook-ceph-osd,portable=true,topology-location-rack
    tolerates: one-domain
    domain: topology-location-rack
  - name: OSDs in zones
    selector: app=rook-ceph-osd,portable=true,topology-location-zone,!topology-location-rack
    tolerates: one-domain
    domain: topology-location-zone
  - name: managers
    selector: app=rook-ceph-mgr
    primary: mgr_role=active

# It opens the budget for the second OSD of a node. Monitors and OSDs have no
# readiness probe, so only its status shows how the data is.
operator:
  pods: [app=rook-ceph-operator]
  neededFor: drain
  refuses: app=rook-ceph-osd
  vouchesForData: true

states:
  # An external cluster has no daemons here.
  - state: stopped
    when:
      - {path: .spec.external.enable, in: ["true"]}
  # The operator has no Lease, but asks Ceph every minute.
  - state: paused
    when:
      - {path: .status.ceph.lastChecked, olderThan: 10m}
      - not: {path: .spec.healthCheck.daemonHealth.status.disabled, in: ["true"]}
    message: Rook has stopped checking Ceph's health, so its operator is not running or is stuck.
    remedy:
      - say: "Scale the operator up again, or restart it:"
        run:
          - kubectl get deployments --all-namespaces --field-selector metadata.name=rook-ceph-operator
  - state: paused
    when:
      - anyOf:
          - {path: .metadata.labels.ceph\.rook\.io/do-not-reconcile, exists: true}
          - {path: .metadata.labels.do_not_reconcile, in: ["true"]}
    message: Rook has been told not to reconcile the cluster.
    keepsStatus: true
    remedy:
      - say: "When the work that needed the pause is done, remove the label:"
        run:
          - kubectl -n {namespace} label cephcluster {name} ceph.rook.io/do-not-reconcile- do_not_reconcile-
  # The phase stays Progressing after a failure.
  - state: failed
    when:
      - {path: .status.state, in: [Error]}
    message: Rook cannot reconcile the cluster.
    detail: [.status.message]
  # Up to 1.18 the health check sets the phase to Ready in the middle of an upgrade.
  - state: progressing
    when:
      - {path: .status.ceph.versions.overall.*, several: true}
    message: The daemons run different versions of Ceph, as an upgrade has not finished.
    action: Upgrade
    remedy:
      - say: "Rook updates an OSD only when Ceph says that it may stop. See which daemons are left, and how Ceph is:"
        run:
          - kubectl rook-ceph -n {namespace} ceph versions
          - kubectl rook-ceph -n {namespace} ceph health detail
  - state: healthy
    when:
      - {path: .status.phase, in: [Ready, Connected]}
    detail: [.status.message]

  - state: unknown
    when:
      - {path: .spec.healthCheck.daemonHealth.status.disabled, in: ["true"]}
    message: Rook's status check is off, so the health in the resource is that of the day when it was switched off.
    remedy:
      - say: "Switch it on again:"
        run:
          - kubectl -n {namespace} patch cephcluster {name} --type merge -p '{"spec":{"healthCheck":{"daemonHealth":{"status":{"disabled":false}}}}}'
  - state: unknown
    when:
      - {path: .status.ceph.details.error.message, exists: true}
    message: Rook cannot get a status from Ceph.
    remedy:
      - say: "Check that a majority of the monitors runs. If it is lost for good, kubectl rook-ceph mons restore-quorum rebuilds it from one that is left:"
        run:
          - kubectl -n {namespace} get pods -l app=rook-ceph-mon -o wide
  - state: lost
    when:
      - anyOf:
          - {path: .status.ceph.details.OBJECT_UNFOUND.message, exists: true}
          - {path: .status.ceph.details.PG_DAMAGED.message, exists: true}
    message: Ceph has objects that are damaged or that it cannot find.
    remedy: &detail
      - say: "See what Ceph says is wrong, and wait until every placement group is active and clean:"
        run:
          - kubectl rook-ceph -n {namespace} ceph health detail
  - state: fragile
    when:
      - anyOf:
          - {path: .status.ceph.details.PG_AVAILABILITY.message, exists: true}
          - {path: .status.ceph.details.PG_BACKFILL_FULL.message, exists: true}
          - {path: .status.ceph.details.PG_RECOVERY_FULL.message, exists: true}
          - {path: .status.ceph.details.OSD_FULL.message, exists: true}
          - {path: .status.ceph.details.MON_DOWN.message, exists: true}
    message: Ceph has a monitor down, or data that it cannot serve or has no room to copy.
    remedy: *detail
  - state: fragile
    when:
      - {path: .status.ceph.details.PG_DEGRADED.message, exists: true}
    message: Some of Ceph's data has fewer copies than it should.
    streams: true
    remedy: *detail
  - state: fragile
    when:
      - {path: .status.ceph.health, in: [HEALTH_ERR]}
      - anyOf:
          # Rook works on through these three, which are about keys and modules, and not about data.
          - not:
              anyOf:
                - {path: .status.ceph.details.AUTH_INSECURE_SERVICE_KEY_TYPE.message, exists: true}
                - {path: .status.ceph.details.AUTH_INSECURE_SERVICE_TICKETS.message, exists: true}
                - {path: .status.ceph.details.MGR_MODULE_ERROR.message, exists: true}
          - {path: .status.ceph.details.OSD_SCRUB_ERRORS.severity, in: [HEALTH_ERR]}
          - {path: .status.ceph.details.POOL_FULL.severity, in: [HEALTH_ERR]}
          - {path: .status.ceph.details.OSD_OUT_OF_ORDER_FULL.severity, in: [HEALTH_ERR]}
          - {path: .status.ceph.details.OSD_UNREACHABLE.severity, in: [HEALTH_ERR]}
          - {path: .status.ceph.details.MDS_ALL_DOWN.severity, in: [HEALTH_ERR]}
          - {path: .status.ceph.details.MDS_DAMAGE.severity, in: [HEALTH_ERR]}
          - {path: .status.ceph.details.MON_DISK_CRIT.severity, in: [HEALTH_ERR]}
          - {path: .status.ceph.details.MGR_DOWN.severity, in: [HEALTH_ERR]}
    message: Ceph reports an error.
    remedy: *detail
  # Other warnings, such as a recent crash or a late scrub, stand for weeks and endanger no drain.
  - state: ok
    when:
      - {path: .status.ceph.health, in: [HEALTH_OK, HEALTH_WARN, HEALTH_ERR]}
    remedy: *detail

claims:
  replace:
    - say: "Never delete the claim of pod {pod}. Rook replaces a monitor that is away for 10 minutes. For an OSD, ask Ceph whether it may stop, and then remove it with kubectl rook-ceph rook purge-osd:"
      run:
        - kubectl rook-ceph -n {namespace} ceph osd tree
  # Every daemon mounts the data folder of its host, even one that runs on a claim.
  holdAllData: true

budgets:
  - name: rook-ceph-osd
    opensOn: first-eviction
    until: Rook sees an OSD go down, and frees the rest of its failure domain
  - name: rook-ceph-osd-*
    opensOn: other-domain
    until: every OSD of the other failure domains is up and Ceph recovers, which Rook waits for
    remedy:
      - say: "Bring every OSD up, and wait until the placement groups are clean. Do not delete the PodDisruptionBudget:"
        run:
          - kubectl -n {namespace} get pods -l app=rook-ceph-osd -o wide
          - kubectl -n {namespace} get cephcluster

# The active manager speaks for all.
probes:
  - ports: [http-metrics, "9283"]
    metrics: /metrics
    answers: ceph_pg_total >= 0
    cannotSpare:
      - {when: ceph_pg_degraded > 0, why: says that some placement groups lack a copy}
      - {when: ceph_mon_quorum_status == 0, why: says that a monitor is out of the quorum}
