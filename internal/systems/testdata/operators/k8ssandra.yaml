resource:
  metadata: {generation: 2}
  status: {observedGeneration: 2, error: None, conditions: [{type: CassandraInitialized, status: "True"}]}
want:
  workloads: ["K8ssandraCluster/r (k8ssandra):"]

states:
  - state: failed
    fires: {resource: {status: {error: admission webhook denied the request}}}
    nearMiss: {resource: {status: {error: null}}}
  - state: progressing
    says: decommissioned
    fires: {resource: {status: {datacenters: {dc2: {decommissionProgress: UpdatingReplication}}}}}
    nearMiss: {resource: {status: {datacenters: {dc2: {cassandra: {cassandraOperatorProgress: Ready}}}}}}
  # Old versions write no observedGeneration.
  - state: progressing
    says: latest spec
    fires: {resource: {metadata: {generation: 3}}}
    nearMiss: {resource: {status: {observedGeneration: null}}}
  - state: needs-human
    fires: {resource: {status: {conditions: [{type: RequiresUpdate, status: "True"}]}}}
    nearMiss: {resource: {status: {conditions: [{type: RequiresUpdate, status: "False"}]}}}
