recommended: name=percona-xtradb-cluster,instance=r
sets:
  - {name: r-pxc, nodes: [a, a, b], recommended: component=pxc}
  - {name: r-haproxy, nodes: [b, c], recommended: component=haproxy, claim: none}
resource:
  metadata: {generation: 2}
  spec: {updateStrategy: SmartUpdate}
  status: {observedGeneration: 2, state: ready, pxc: {size: 3, ready: 3}}
want:
  workloads: ["StatefulSet/r-haproxy (): [2 all-but-one]", "StatefulSet/r-pxc (percona-xtradb): [3 minority]"]
  refused: [a]

states:
  - state: stopped
    fires: {noPods: true, resource: {spec: {pause: true}, status: {state: paused}}}
    nearMiss: {resource: {spec: {pause: true}, status: {state: stopping}}}
    otherwise: progressing
  - state: failed
    fires: {resource: {status: {state: error, message: [no such secret]}}}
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
  # The operator leaves out a count of zero.
  - state: fragile
    fires: {resource: {status: {state: initializing, pxc: {ready: null}}}}
    nearMiss: {unready: [r-pxc-0], resource: {status: {state: initializing, pxc: {ready: 2}}}}
    otherwise: progressing
