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
  - selector: app in (rook-ceph-mon,rook-ceph-osd,rook-ceph-mgr),!mon_canary
    instance: [app.kubernetes.io/part-of]
    onePerNamespace: true
    withoutClaims: true
naming: resource

# The host of a portable OSD is named after its claim, so for those only a rack
# or a zone is a failure domain that a drain can take away.
groups:
  - name: monitors
    selector: app=rook-ceph-mon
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
