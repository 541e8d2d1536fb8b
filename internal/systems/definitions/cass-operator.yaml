name: cass-operator
title: Cassandra (cass-operator)
testedOn: captures
cannotSee: [replication factors, whether a Ready member is up in the ring]

resource:
  group: cassandra.datastax.com
  version: v1beta1
  kind: CassandraDatacenter
  plural: cassandradatacenters
  hook: cass-operator-datacenter
  keep:
    - .metadata.annotations.cassandra\.datastax\.com/use-new-config-builder
    - .spec.size
    - .spec.stopped
    - .spec.canaryUpgrade
    - .spec.canaryUpgradeCount
    - .spec.serverType
    - .spec.serverVersion
    - .spec.serverImage
    - .spec.configBuilderImage
    - .spec.systemLoggerImage
    - .spec.racks[*].name
    - .spec.podTemplateSpec.spec.containers[*].name
    - .spec.podTemplateSpec.spec.containers[*].image
    - .spec.podTemplateSpec.spec.containers[*].env[*].name
    - .spec.podTemplateSpec.spec.initContainers[*].name
    - .spec.podTemplateSpec.spec.initContainers[*].image
    - .spec.podTemplateSpec.spec.initContainers[*].env[*].name
    - .status.cassandraOperatorProgress
    - .status.observedGeneration
    - .status.conditions
    - .status.nodeReplacements
    - .status.failedStarts

relatedResources:
  - group: control.k8ssandra.io
    version: v1alpha1
    kind: CassandraTask
    plural: cassandratasks
    hook: cass-operator-task
    keep:
      - .spec.datacenter
      - .spec.scheduledTime
      - .spec.jobs[*].command
      - .spec.jobs[*].args.rack
      - .spec.jobs[*].args.pod_name
      - .spec.jobs[*].args.keyspace_name
      - .status.startTime
      - .status.completionTime
      - .status.active
      - .status.succeeded
      - .status.failed
      - .status.conditions
      - .status.podStatuses

members:
  - owner: CassandraDatacenter.cassandra.datastax.com

groups:
  - name: members
    tolerates: one-domain

# It starts Cassandra in each new pod, so an evicted member stays down without it.
operator:
  pods:
    - name=cass-operator
    - app.kubernetes.io/name=cass-operator
  leases: [b569adb7.cassandra.datastax.com]
  neededFor: drain

claims:
  replace:
    - say: Cordon its node, and replace the member with a CassandraTask that runs replacenode on pod {pod}.
