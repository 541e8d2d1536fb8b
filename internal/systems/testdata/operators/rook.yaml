sets:
  - {name: rook-ceph-mon-a, nodes: [a], controller: apps/v1/ReplicaSet, claim: none, labels: "app=rook-ceph-mon"}
  - {name: rook-ceph-mon-b, nodes: [b], controller: apps/v1/ReplicaSet, claim: none, labels: "app=rook-ceph-mon"}
  - {name: rook-ceph-mon-c, nodes: [c], controller: apps/v1/ReplicaSet, claim: none, labels: "app=rook-ceph-mon"}
  - {name: rook-ceph-mon-d-canary, nodes: [a], controller: apps/v1/ReplicaSet, claim: none, labels: "app=rook-ceph-mon,mon_canary=true"}
  - {name: rook-ceph-osd-0, nodes: [a], controller: apps/v1/ReplicaSet, claim: none, labels: "app=rook-ceph-osd,portable=false,topology-location-host=a"}
  - {name: rook-ceph-osd-1, nodes: [a], controller: apps/v1/ReplicaSet, claim: none, labels: "app=rook-ceph-osd,portable=false,topology-location-host=a"}
  - {name: rook-ceph-osd-2, nodes: [b], controller: apps/v1/ReplicaSet, claim: none, labels: "app=rook-ceph-osd,portable=false,topology-location-host=b"}
  - {name: rook-ceph-osd-3, nodes: [b], controller: apps/v1/ReplicaSet, claim: none, labels: "app=rook-ceph-osd,portable=false,topology-location-host=b"}
  - {name: rook-ceph-osd-4, nodes: [c], controller: apps/v1/ReplicaSet, claim: none, labels: "app=rook-ceph-osd,portable=false,topology-location-host=c"}
  - {name: rook-ceph-mgr-a, nodes: [a], controller: apps/v1/ReplicaSet, claim: none, labels: "app=rook-ceph-mgr,mgr_role=active"}
  - {name: rook-ceph-mgr-b, nodes: [b], controller: apps/v1/ReplicaSet, claim: none, labels: "app=rook-ceph-mgr,mgr_role=standby"}
resource:
  spec: {mon: {count: 3}}
  status:
    phase: Ready
    state: Created
    ceph: {health: HEALTH_OK, lastChecked: "2026-05-15T10:59:30Z", versions: {overall: {ceph version 19.2.2: 10}}}
want:
  workloads:
    - "CephCluster/r (rook): [the monitors 3 minority] [the OSDs 5 one-domain] [the managers 2 all-but-one]"
    - "ReplicaSet/rook-ceph-mon-d-canary ():"
  primaries: [rook-ceph-mgr-a-0]

# The models are judged at 11:00.
states:
  - state: stopped
    fires: {noPods: true, resource: {spec: {external: {enable: true}}, status: {phase: Connected}}}
    nearMiss: {resource: {spec: {external: {enable: false}}}}
  - state: paused
    says: stopped checking
    fires: {resource: {status: &stale {ceph: {lastChecked: "2026-05-15T10:45:00Z"}}}}
    nearMiss: {resource: {spec: {healthCheck: {daemonHealth: {status: {disabled: true}}}}, status: *stale}}
    otherwise: unknown
  - state: unknown
    says: status check is off
    fires: {resource: {spec: {healthCheck: {daemonHealth: {status: {disabled: true}}}}}}
    nearMiss: {resource: {spec: {healthCheck: {daemonHealth: {status: {disabled: false}}}}}}
  - state: paused
    says: told not to
    fires: {resource: {metadata: {labels: {ceph.rook.io/do-not-reconcile: ""}}}}
    nearMiss: {resource: {metadata: {labels: {do_not_reconcile: "false"}}}}
  - state: failed
    fires: {resource: {status: {phase: Progressing, state: Error}}}
    nearMiss: {resource: {status: {phase: Progressing, state: Creating}}}
    otherwise: progressing
  - state: progressing
    says: different versions
    fires: {resource: {status: {ceph: {versions: {overall: {ceph version 19.2.2: 5, ceph version 19.2.3: 5}}}}}}
    nearMiss: {resource: {status: {ceph: {versions: {overall: {ceph version 19.2.2: null, ceph version 19.2.3: 10}}}}}}
  - state: unknown
    says: cannot get a status
    fires: {resource: {status: {ceph: {health: HEALTH_ERR, details: {error: {message: some}}}}}}
    nearMiss: {resource: {status: {ceph: {health: HEALTH_WARN, details: {RECENT_CRASH: {message: some}}}}}}
  - state: lost
    fires: {resource: {status: {ceph: {health: HEALTH_ERR, details: {PG_DAMAGED: {message: some}}}}}}
    nearMiss: {resource: {status: {ceph: {health: HEALTH_WARN, details: {PG_NOT_DEEP_SCRUBBED: {message: some}}}}}}
  - state: fragile
    says: monitor down
    fires: {resource: {status: {ceph: {health: HEALTH_WARN, details: {MON_DOWN: {message: some}}}}}}
    nearMiss: {resource: {status: {ceph: {health: HEALTH_WARN, details: {MON_DISK_LOW: {message: some}}}}}}
  - state: fragile
    says: fewer copies
    fires: {resource: {status: {ceph: {health: HEALTH_WARN, details: {PG_DEGRADED: {message: some}}}}}}
    nearMiss: {resource: {status: {ceph: {health: HEALTH_WARN, details: {OSD_DOWN: {message: some}}}}}}
  - state: fragile
    says: reports an error
    fires: {resource: {status: {ceph: {health: HEALTH_ERR, details: {MDS_ALL_DOWN: {message: some}}}}}}
    nearMiss: {resource: {status: {ceph: {health: HEALTH_WARN, details: {OSDMAP_FLAGS: {message: some}}}}}}
