recommended: name=percona-server-mongodb,instance=r
sets:
  - {name: r-cfg, nodes: [a, b, c], recommended: "component=cfg,replset=cfg"}
  - {name: r-rs0, nodes: [a, d], recommended: "component=mongod,replset=rs0"}
  - {name: r-rs0-arbiter, nodes: [d], recommended: "component=arbiter,replset=rs0", claim: none}
  - {name: r-rs0-nv, nodes: [a], recommended: "component=nonVoting,replset=rs0"}
  - {name: r-mongos, nodes: [a, b], recommended: component=mongos, claim: none}
resource:
  metadata: {generation: 2}
  spec: {updateStrategy: SmartUpdate}
  status:
    observedGeneration: 2
    state: ready
    replsets:
      rs0: {members: {r-rs0-0: {stateStr: SECONDARY}, r-rs0-1: {stateStr: PRIMARY}, r-rs0-arbiter-0: {stateStr: ARBITER}}}
want:
  workloads:
    - "PerconaServerMongoDB/r (percona-mongodb): [replica set cfg 3 minority] [replica set rs0 3 minority] [StatefulSet r-mongos 2 all-but-one] [StatefulSet r-rs0-nv 1 all-but-one]"
  primaries: [r-rs0-1]
  refused: [d]

states:
  - state: stopped
    fires: {noPods: true, resource: {spec: {pause: true}, status: {state: paused}}}
    nearMiss: {resource: {spec: {pause: true}, status: {state: stopping}}}
    otherwise: progressing
  - state: failed
    fires: {resource: {status: {state: error, message: no such secret}}}
    nearMiss: {resource: {status: {conditions: [{type: error, status: "True"}]}}}
  - state: needs-human
    fires: {resource: {spec: {updateStrategy: OnDelete}, status: {state: initializing}}}
    nearMiss: {resource: {spec: {updateStrategy: OnDelete}}}
  - state: progressing
    says: has not brought
    fires: {resource: {status: {state: initializing}}}
    nearMiss: {resource: {status: {conditions: [{type: initializing, status: "True"}]}}}
  - state: unapplied
    fires: {resource: {metadata: {generation: 3}}}
    nearMiss: {resource: {metadata: {generation: 3}, status: {observedGeneration: 3}}}
  - state: fragile
    says: first copy
    fires: {resource: {status: {replsets: {rs0: {members: {r-rs0-0: {stateStr: STARTUP2}}}}}}}
    nearMiss: {resource: {status: {replsets: {rs0: {members: {r-rs0-nv-0: {stateStr: SECONDARY}}}}}}}
  # Old versions list no members.
  - state: fragile
    says: neither primary
    fires: {resource: {status: {replsets: {rs0: {members: {r-rs0-0: {stateStr: RECOVERING}}}}}}}
    nearMiss: {resource: {status: {replsets: {rs0: {members: null}}}}}
  - state: fragile
    says: No member is the primary
    fires: {resource: {status: &leaderless {replsets: {rs0: {members: {r-rs0-1: {stateStr: SECONDARY}}}}}}}
    nearMiss: {resource: {spec: {unmanaged: true}, status: *leaderless}}
