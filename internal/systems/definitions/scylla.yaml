name: scylla
title: ScyllaDB (Scylla Operator)
testedOn: models
cannotSee: [replication factors, the status of a ScyllaDBDatacenter that has no ScyllaCluster]

resource:
  group: scylla.scylladb.com
  version: v1
  kind: ScyllaCluster
  plural: scyllaclusters

# Since 1.15 a ScyllaDBDatacenter of the same name stands between the resource
# and its StatefulSets, one for each rack.
members:
  - owner: ScyllaCluster.scylla.scylladb.com
  - owner: ScyllaDBDatacenter.scylla.scylladb.com
    instance: [scylla/cluster]
  - selector: app.kubernetes.io/name=scylla,scylla/cluster
    instance: [scylla/cluster]
naming: resource

groups:
  - name: members
    tolerates: one-domain

operator:
  pods: [app.kubernetes.io/name=scylla-operator]
  leases: [scylla-operator-lock]
  neededFor: status
# A new version is rolled out by stepping each rack's partition down.
rolls: operator

# Available is not read: it is False whenever one member is not both updated and Ready.
states:
  - state: failed
    when:
      - {condition: Degraded, in: ["True"]}
    message: The Scylla Operator cannot reconcile the cluster.
    detail: ['.status.conditions[?(@.type=="Degraded")].message']
    since: .status.conditions[?(@.type=="Degraded")].lastTransitionTime
    remedy:
      - say: "Mend what the conditions that end in Degraded name:"
        run:
          - kubectl -n {namespace} describe scyllacluster {name}
  - state: progressing
    when:
      - path: .status.racks.*.conditions[?(@.status=="True")].type
        in: [MemberLeaving, MemberDecommissioning, MemberReplacing]
    message: A member is leaving the ring or being replaced.
    action: ChangeMembers
    streams: true
    remedy: &ring
      - say: "See whether data still moves, and whether every member is up:"
        run:
          - kubectl -n {namespace} exec {pod} -c scylla -- nodetool netstats
          - kubectl -n {namespace} exec {pod} -c scylla -- nodetool status
  - state: progressing
    when:
      - {path: .status.upgrade.state, exists: true}
    message: The upgrade of ScyllaDB has not finished.
    action: Upgrade
    remedy: &conditions
      - say: "The conditions that end in Progressing say what the operator waits for. A member whose Service has the label scylla/node-maintenance stays unready until that is removed:"
        run:
          - kubectl -n {namespace} describe scyllacluster {name}
          - kubectl -n {namespace} get services -l scylla/node-maintenance
  - state: progressing
    when:
      - {condition: JobControllerProgressing, in: ["True"]}
      - not: {condition: StatefulSetControllerProgressing, in: ["True"]}
    message: The cleanup that follows a change of the ring has not finished.
    action: Cleanup
    streams: true
    severity: warning
    remedy:
      - say: "Look at the cleanup Jobs:"
        run:
          - kubectl -n {namespace} get jobs -l scylla/cluster={name}
  - state: progressing
    when:
      - {condition: Progressing, in: ["True"]}
    message: The Scylla Operator has not finished a change.
    detail: ['.status.conditions[?(@.type=="Progressing")].message']
    remedy: *conditions
  - state: unapplied
    when:
      - {path: .status.observedGeneration, lessThan: .metadata.generation}
    message: The Scylla Operator has not taken up the latest spec.
  - state: healthy
    when:
      - {condition: Progressing, in: ["False"]}
      - {condition: Degraded, in: ["False"]}
    remedy: *ring

claims:
  replace:
    - say: "Cordon the node of pod {pod}, and have the operator replace the member. Repair it when it is back:"
      run:
        - kubectl -n {namespace} label service {pod} scylla/replace=
        - kubectl -n {namespace} exec {pod} -c scylla -- nodetool repair
    - say: "That skips the keyspaces with tablets, which are the default. Repair those too:"
      run:
        - kubectl -n {namespace} exec {pod} -c scylla -- nodetool cluster repair
