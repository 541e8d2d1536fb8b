name: k8ssandra
title: k8ssandra-operator
testedOn: models
cannotSee: [datacenters in other Kubernetes clusters]

# It has no members: the pods belong to its CassandraDatacenters, which the
# definition of cass-operator judges.
resource:
  group: k8ssandra.io
  version: v1alpha1
  kind: K8ssandraCluster
  plural: k8ssandraclusters

# Leader election is off by default.
operator:
  pods:
    - control-plane=k8ssandra-operator
    - app.kubernetes.io/name=k8ssandra-operator
  leases: [dcabfccc.k8ssandra.io]
  neededFor: status

states:
  - state: failed
    when:
      - {path: .status.error, notIn: [None]}
    message: k8ssandra-operator cannot reconcile the cluster, so changes do not reach its datacenters.
    remedy:
      - say: "Mend the K8ssandraCluster. A change to one of its CassandraDatacenters would be undone:"
        run:
          - kubectl -n {namespace} edit k8ssandracluster {name}
  - state: progressing
    when:
      - {path: .status.datacenters.*.decommissionProgress, exists: true}
    message: A datacenter is being decommissioned.
    action: Decommission
    streams: true
    remedy: &datacenters
      - say: "The operator goes through the datacenters in order, and waits at the first that is not ready:"
        run:
          - kubectl get cassandradatacenters --all-namespaces -l k8ssandra.io/cluster-name={name}
  # A pass ends only when every datacenter has rolled or scaled, which takes hours.
  - state: progressing
    when:
      - {path: .status.observedGeneration, lessThan: .metadata.generation}
    message: The latest spec has not reached every datacenter.
    streams: true
    remedy: *datacenters
  - state: needs-human
    when:
      - {condition: RequiresUpdate, in: ["True"]}
    message: The operator was upgraded, and waits for leave to restart the datacenters.
    severity: warning
    remedy:
      - say: "Let it apply its changes, before or after the upgrade:"
        run:
          - kubectl -n {namespace} annotate k8ssandracluster {name} k8ssandra.io/autoupdate-spec=once
  - state: healthy
    when:
      - anyOf:
          - {path: .status.error, in: [None]}
          - {condition: CassandraInitialized, in: ["True"]}
    remedy: *datacenters
