# cass-operator's ImageConfig names a new logger image, and every rack still runs
# the old one (k8ssandra/cass-operator#287). That is intended, so it is a warning.
#
#   holdpoint check -f examples/image-drift.yaml
#
# Trimmed from objects that the real operator wrote, with names changed. The
# nodes' heartbeats date it an hour or more after the event.
apiVersion: cassandra.datastax.com/v1beta1
kind: CassandraDatacenter
metadata:
  name: dc1
  namespace: image-drift
  uid: 442bb4d7-0a28-4575-b11b-8de26b58e176
  creationTimestamp: '2026-12-25T04:14:31Z'
  generation: 2
spec: {clusterName: cluster1, serverType: cassandra, serverVersion: 4.1.5, size: 3, racks: [{name: r1}, {name: r2}, {name: r3}]}
status:
  cassandraOperatorProgress: Ready
  observedGeneration: 2
  conditions:
  - {type: Updating, status: 'False', lastTransitionTime: '2026-12-25T04:15:46Z'}
  - {type: Ready, status: 'True', lastTransitionTime: '2026-12-25T04:15:46Z'}
  - {type: RequiresUpdate, status: 'False', lastTransitionTime: '2026-12-25T04:15:46Z'}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cass-operator-manager-config, namespace: image-drift}
data:
  image_config.yaml: |
    apiVersion: config.k8ssandra.io/v1beta1
    kind: ImageConfig
    images:
      system-logger: my-registry/system-logger-image-test:v0.0.1
    defaults:
      cassandra:
        repository: cr.k8ssandra.io/k8ssandra/cass-management-api
        suffix: -ubi8
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: dc1-pdb, namespace: image-drift, generation: 1}
spec: {minAvailable: 2, selector: {matchLabels: {cassandra.datastax.com/datacenter: dc1}}}
status: {observedGeneration: 1, expectedPods: 3, currentHealthy: 3, desiredHealthy: 2, disruptionsAllowed: 1}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cluster1-dc1-r1-sts
  namespace: image-drift
  uid: 140eda64-fb4a-43d1-bbaa-62d5cac19a07
  creationTimestamp: '2026-12-25T04:14:31Z'
  generation: 1
  ownerReferences:
  - apiVersion: cassandra.datastax.com/v1beta1
    kind: CassandraDatacenter
    name: dc1
    uid: 442bb4d7-0a28-4575-b11b-8de26b58e176
    controller: true
spec:
  replicas: 1
  selector: {matchLabels: {cassandra.datastax.com/datacenter: dc1, cassandra.datastax.com/rack: r1}}
  template:
    metadata: {labels: {cassandra.datastax.com/datacenter: dc1, cassandra.datastax.com/rack: r1}}
    spec:
      containers:
      - {name: cassandra, image: 'cr.k8ssandra.io/k8ssandra/cass-management-api:4.1.5-ubi8'}
      - {name: server-system-logger, image: 'cr.k8ssandra.io/k8ssandra/system-logger:v1.22.1'}
status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, updateRevision: cluster1-dc1-r1-sts-b6d87d8bb}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: cluster1-dc1-r1-sts-b6d87d8bb, namespace: image-drift, creationTimestamp: '2026-12-25T04:14:31Z'}
revision: 1
data: {}
---
apiVersion: v1
kind: Pod
metadata:
  name: cluster1-dc1-r1-sts-0
  namespace: image-drift
  creationTimestamp: '2026-12-25T04:14:31Z'
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: cluster1-dc1-r1-sts, uid: 140eda64-fb4a-43d1-bbaa-62d5cac19a07, controller: true}]
  labels: {cassandra.datastax.com/datacenter: dc1, cassandra.datastax.com/rack: r1, controller-revision-hash: cluster1-dc1-r1-sts-b6d87d8bb}
spec:
  nodeName: drift-node-1
  containers:
  - {name: cassandra, image: 'cr.k8ssandra.io/k8ssandra/cass-management-api:4.1.5-ubi8'}
  - {name: server-system-logger, image: 'cr.k8ssandra.io/k8ssandra/system-logger:v1.22.1'}
  volumes: [{name: server-data, persistentVolumeClaim: {claimName: server-data-cluster1-dc1-r1-sts-0}}]
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-12-25T04:14:50Z'}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: server-data-cluster1-dc1-r1-sts-0, namespace: image-drift}
spec: {volumeName: drift-volume-1, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: drift-volume-1}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disk.example.com, volumeHandle: drift-volume-1}}
status: {phase: Bound}
---
apiVersion: v1
kind: Node
metadata: {name: drift-node-1, labels: {kubernetes.io/hostname: drift-node-1, topology.kubernetes.io/zone: region-1}}
status:
  allocatable: {cpu: '64', memory: 256Gi, pods: '110'}
  conditions: [{type: Ready, status: 'True', lastHeartbeatTime: '2026-12-25T05:40:00Z'}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cluster1-dc1-r2-sts
  namespace: image-drift
  uid: 39e4f8d5-d370-4027-8c37-2608fddb268b
  creationTimestamp: '2026-12-25T04:14:31Z'
  generation: 1
  ownerReferences:
  - apiVersion: cassandra.datastax.com/v1beta1
    kind: CassandraDatacenter
    name: dc1
    uid: 442bb4d7-0a28-4575-b11b-8de26b58e176
    controller: true
spec:
  replicas: 1
  selector: {matchLabels: {cassandra.datastax.com/datacenter: dc1, cassandra.datastax.com/rack: r2}}
  template:
    metadata: {labels: {cassandra.datastax.com/datacenter: dc1, cassandra.datastax.com/rack: r2}}
    spec:
      containers:
      - {name: cassandra, image: 'cr.k8ssandra.io/k8ssandra/cass-management-api:4.1.5-ubi8'}
      - {name: server-system-logger, image: 'cr.k8ssandra.io/k8ssandra/system-logger:v1.22.1'}
status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, updateRevision: cluster1-dc1-r2-sts-7dc458cdcf}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: cluster1-dc1-r2-sts-7dc458cdcf, namespace: image-drift, creationTimestamp: '2026-12-25T04:14:32Z'}
revision: 1
data: {}
---
apiVersion: v1
kind: Pod
metadata:
  name: cluster1-dc1-r2-sts-0
  namespace: image-drift
  creationTimestamp: '2026-12-25T04:14:32Z'
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: cluster1-dc1-r2-sts, uid: 39e4f8d5-d370-4027-8c37-2608fddb268b, controller: true}]
  labels: {cassandra.datastax.com/datacenter: dc1, cassandra.datastax.com/rack: r2, controller-revision-hash: cluster1-dc1-r2-sts-7dc458cdcf}
spec:
  nodeName: drift-node-2
  containers:
  - {name: cassandra, image: 'cr.k8ssandra.io/k8ssandra/cass-management-api:4.1.5-ubi8'}
  - {name: server-system-logger, image: 'cr.k8ssandra.io/k8ssandra/system-logger:v1.22.1'}
  volumes: [{name: server-data, persistentVolumeClaim: {claimName: server-data-cluster1-dc1-r2-sts-0}}]
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-12-25T04:15:10Z'}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: server-data-cluster1-dc1-r2-sts-0, namespace: image-drift}
spec: {volumeName: drift-volume-2, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: drift-volume-2}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disk.example.com, volumeHandle: drift-volume-2}}
status: {phase: Bound}
---
apiVersion: v1
kind: Node
metadata: {name: drift-node-2, labels: {kubernetes.io/hostname: drift-node-2, topology.kubernetes.io/zone: region-2}}
status:
  allocatable: {cpu: '64', memory: 256Gi, pods: '110'}
  conditions: [{type: Ready, status: 'True', lastHeartbeatTime: '2026-12-25T05:40:00Z'}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cluster1-dc1-r3-sts
  namespace: image-drift
  uid: 3581f699-d08a-4ffa-b8c6-206c8060ec0c
  creationTimestamp: '2026-12-25T04:14:32Z'
  generation: 1
  ownerReferences:
  - apiVersion: cassandra.datastax.com/v1beta1
    kind: CassandraDatacenter
    name: dc1
    uid: 442bb4d7-0a28-4575-b11b-8de26b58e176
    controller: true
spec:
  replicas: 1
  selector: {matchLabels: {cassandra.datastax.com/datacenter: dc1, cassandra.datastax.com/rack: r3}}
  template:
    metadata: {labels: {cassandra.datastax.com/datacenter: dc1, cassandra.datastax.com/rack: r3}}
    spec:
      containers:
      - {name: cassandra, image: 'cr.k8ssandra.io/k8ssandra/cass-management-api:4.1.5-ubi8'}
      - {name: server-system-logger, image: 'cr.k8ssandra.io/k8ssandra/system-logger:v1.22.1'}
status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, updateRevision: cluster1-dc1-r3-sts-66d9dbdbb8}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: cluster1-dc1-r3-sts-66d9dbdbb8, namespace: image-drift, creationTimestamp: '2026-12-25T04:14:32Z'}
revision: 1
data: {}
---
apiVersion: v1
kind: Pod
metadata:
  name: cluster1-dc1-r3-sts-0
  namespace: image-drift
  creationTimestamp: '2026-12-25T04:14:32Z'
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: cluster1-dc1-r3-sts, uid: 3581f699-d08a-4ffa-b8c6-206c8060ec0c, controller: true}]
  labels: {cassandra.datastax.com/datacenter: dc1, cassandra.datastax.com/rack: r3, controller-revision-hash: cluster1-dc1-r3-sts-66d9dbdbb8}
spec:
  nodeName: drift-node-3
  containers:
  - {name: cassandra, image: 'cr.k8ssandra.io/k8ssandra/cass-management-api:4.1.5-ubi8'}
  - {name: server-system-logger, image: 'cr.k8ssandra.io/k8ssandra/system-logger:v1.22.1'}
  volumes: [{name: server-data, persistentVolumeClaim: {claimName: server-data-cluster1-dc1-r3-sts-0}}]
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-12-25T04:15:30Z'}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: server-data-cluster1-dc1-r3-sts-0, namespace: image-drift}
spec: {volumeName: drift-volume-3, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: drift-volume-3}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disk.example.com, volumeHandle: drift-volume-3}}
status: {phase: Bound}
---
apiVersion: v1
kind: Node
metadata: {name: drift-node-3, labels: {kubernetes.io/hostname: drift-node-3, topology.kubernetes.io/zone: region-3}}
status:
  allocatable: {cpu: '64', memory: 256Gi, pods: '110'}
  conditions: [{type: Ready, status: 'True', lastHeartbeatTime: '2026-12-25T05:40:00Z'}]
---
apiVersion: v1
kind: ServiceList
items: []
