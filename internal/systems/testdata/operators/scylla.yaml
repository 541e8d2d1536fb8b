recommended: name=scylla
sets:
  - {name: r-dc-1, nodes: [a, a], labels: scylla/cluster=r}
  - {name: r-dc-2, nodes: [b, c], labels: scylla/cluster=r}
  - {name: r-dc-3, nodes: [c, d], labels: scylla/cluster=r}
resource:
  metadata: {generation: 2}
  status:
    observedGeneration: 2
    conditions: [&still {type: Progressing, status: "False"}, &sound {type: Degraded, status: "False"}]
want:
  workloads: ["ScyllaCluster/r (scylla): [6 one-domain]"]
  refused: [c]

states:
  - state: failed
    fires: {resource: {status: {conditions: [*still, {type: Degraded, status: "True", lastTransitionTime: "2026-05-15T10:00:00Z"}]}}}
    nearMiss: {resource: {status: {conditions: [*still, *sound, {type: Available, status: "False"}]}}}
  - state: progressing
    says: leaving the ring
    fires: {resource: {status: {racks: {one: {conditions: [{type: MemberReplacing, status: "True"}]}}}}}
    nearMiss: {resource: {status: {racks: {one: {conditions: [{type: MemberReplacing, status: "False"}]}}}}}
  - state: progressing
    says: upgrade
    fires: {resource: {status: {upgrade: {state: RolloutRun}}}}
    nearMiss: {resource: {status: {upgrade: {}}}}
  - state: progressing
    says: cleanup
    fires: {resource: {status: {conditions: [*sound, &busy {type: Progressing, status: "True"}, &jobs {type: JobControllerProgressing, status: "True"}]}}}
    nearMiss: {resource: {status: {conditions: [*sound, *busy, *jobs, {type: StatefulSetControllerProgressing, status: "True"}]}}}
    otherwise: progressing
  - state: progressing
    says: not finished a change
    fires: {resource: {status: {conditions: [*sound, *busy]}}}
    nearMiss: {unready: [r-dc-1-0]}
  - state: unapplied
    fires: {resource: {metadata: {generation: 3}}}
    nearMiss: {resource: {metadata: {generation: 3}, status: {observedGeneration: 3}}}
