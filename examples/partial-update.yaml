# cass-operator 1.22.1 after `autoupdate-spec: once` (k8ssandra/cass-operator#699).
# It removed the annotation after r1, so r2 and r3 keep the old logger image,
# while the status says that all is well.
#
#   holdpoint check -f examples/partial-update.yaml
#
# Trimmed from objects that the real operator wrote, with names changed. The
# nodes' heartbeats date it an hour or more after the event.
apiVersion: cassandra.datastax.com/v1beta1
kind: CassandraDatacenter
metadata:
  name: dc1
  namespace: partial-update
  uid: 2a77ac86-b375-426b-8a50-2953a284648c
  creationTimestamp: '2026-12-25T04:14:33Z'
  generation: 2
spec: {clusterName: cluster1, serverType: cassandra, serverVersion: 4.1.5, size: 3, racks: [{name: r1}, {name: r2}, {name: r3}]}
status:
  cassandraOperatorProgress: Ready
  observedGeneration: 2
  conditions:
  - {type: Updating, status: 'False', lastTransitionTime: '2026-12-25T04:17:21Z'}
  - {type: Ready, status: 'True', lastTransitionTime: '2026-12-25T04:15:51Z'}
  - {type: RequiresUpdate, status: 'False', lastTransitionTime: '2026-12-25T04:17:21Z'}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cass-operator-manager-config, namespace: partial-update}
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
metadata: {name: my-super-dc-pdb, namespace: partial-update, generation: 1}
spec: {minAvailable: 2, selector: {matchLabels: {cassandra.datastax.com/datacenter: my-super-dc}}}
status: {observedGeneration: 1, expectedPods: 3, currentHealthy: 3, desiredHealthy: 2, disruptionsAllowed: 1}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cluster1-my-super-dc-r1-sts
  namespace: partial-update
  uid: 017c997d-1989-4232-955f-6f66bfceeede
  creationTimestamp: '2026-12-25T04:14:34Z'
  generation: 2
  ownerReferences:
  - apiVersion: cassandra.datastax.com/v1beta1
    kind: CassandraDatacenter
    name: dc1
    uid: 2a77ac86-b375-426b-8a50-2953a284648c
    controller: true
spec:
  replicas: 1
  selector: {matchLabels: {cassandra.datastax.com/datacenter: my-super-dc, cassandra.datastax.com/rack: r1}}
  template:
    metadata: {labels: {cassandra.datastax.com/datacenter: my-super-dc, cassandra.datastax.com/rack: r1}}
    spec:
      containers:
      - {name: cassandra, image: 'cr.k8ssandra.io/k8ssandra/cass-management-api:4.1.5-ubi8'}
      - {name: server-system-logger, image: 'my-registry/system-logger-image-test:v0.0.1'}
status: {observedGeneration: 2, replicas: 1, readyReplicas: 1, updateRevision: cluster1-my-super-dc-r1-sts-68d46c9878}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: cluster1-my-super-dc-r1-sts-68d46c9878, namespace: partial-update, creationTimestamp: '2026-12-25T04:16:41Z'}
revision: 2
data: {}
---
apiVersion: v1
kind: Pod
metadata:
  name: cluster1-my-super-dc-r1-sts-0
  namespace: partial-update
  creationTimestamp: '2026-12-25T04:16:44Z'
  ownerReferences:
  - apiVersion: apps/v1
    kind: StatefulSet
    name: cluster1-my-super-dc-r1-sts
    uid: 017c997d-1989-4232-955f-6f66bfceeede
    controller: true
  labels:
    cassandra.datastax.com/datacenter: my-super-dc
    cassandra.datastax.com/rack: r1
    controller-revision-hash: cluster1-my-super-dc-r1-sts-68d46c9878
spec:
  nodeName: partial-node-1
  containers:
  - {name: cassandra, image: 'cr.k8ssandra.io/k8ssandra/cass-management-api:4.1.5-ubi8'}
  - {name: server-system-logger, image: 'my-registry/system-logger-image-test:v0.0.1'}
  volumes: [{name: server-data, persistentVolumeClaim: {claimName: server-data-cluster1-my-super-dc-r1-sts-0}}]
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-12-25T04:17:07Z'}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: server-data-cluster1-my-super-dc-r1-sts-0, namespace: partial-update}
spec: {volumeName: partial-volume-1, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: partial-volume-1}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disk.example.com, volumeHandle: partial-volume-1}}
status: {phase: Bound}
---
apiVersion: v1
kind: Node
metadata: {name: partial-node-1, labels: {kubernetes.io/hostname: partial-node-1, topology.kubernetes.io/zone: region-1}}
status:
  allocatable: {cpu: '64', memory: 256Gi, pods: '110'}
  conditions: [{type: Ready, status: 'True', lastHeartbeatTime: '2026-12-25T05:40:00Z'}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cluster1-my-super-dc-r2-sts
  namespace: partial-update
  uid: f48c1e49-30d0-4626-964f-105609c419a2
  creationTimestamp: '2026-12-25T04:14:35Z'
  generation: 1
  ownerReferences:
  - apiVersion: cassandra.datastax.com/v1beta1
    kind: CassandraDatacenter
    name: dc1
    uid: 2a77ac86-b375-426b-8a50-2953a284648c
    controller: true
spec:
  replicas: 1
  selector: {matchLabels: {cassandra.datastax.com/datacenter: my-super-dc, cassandra.datastax.com/rack: r2}}
  template:
    metadata: {labels: {cassandra.datastax.com/datacenter: my-super-dc, cassandra.datastax.com/rack: r2}}
    spec:
      containers:
      - {name: cassandra, image: 'cr.k8ssandra.io/k8ssandra/cass-management-api:4.1.5-ubi8'}
      - {name: server-system-logger, image: 'cr.k8ssandra.io/k8ssandra/system-logger:v1.22.1'}
status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, updateRevision: cluster1-my-super-dc-r2-sts-55574b755f}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: cluster1-my-super-dc-r2-sts-55574b755f, namespace: partial-update, creationTimestamp: '2026-12-25T04:14:35Z'}
revision: 1
data: {}
---
apiVersion: v1
kind: Pod
metadata:
  name: cluster1-my-super-dc-r2-sts-0
  namespace: partial-update
  creationTimestamp: '2026-12-25T04:14:35Z'
  ownerReferences:
  - apiVersion: apps/v1
    kind: StatefulSet
    name: cluster1-my-super-dc-r2-sts
    uid: f48c1e49-30d0-4626-964f-105609c419a2
    controller: true
  labels:
    cassandra.datastax.com/datacenter: my-super-dc
    cassandra.datastax.com/rack: r2
    controller-revision-hash: cluster1-my-super-dc-r2-sts-55574b755f
spec:
  nodeName: partial-node-2
  containers:
  - {name: cassandra, image: 'cr.k8ssandra.io/k8ssandra/cass-management-api:4.1.5-ubi8'}
  - {name: server-system-logger, image: 'cr.k8ssandra.io/k8ssandra/system-logger:v1.22.1'}
  volumes: [{name: server-data, persistentVolumeClaim: {claimName: server-data-cluster1-my-super-dc-r2-sts-0}}]
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-12-25T04:15:13Z'}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: server-data-cluster1-my-super-dc-r2-sts-0, namespace: partial-update}
spec: {volumeName: partial-volume-2, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: partial-volume-2}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disk.example.com, volumeHandle: partial-volume-2}}
status: {phase: Bound}
---
apiVersion: v1
kind: Node
metadata: {name: partial-node-2, labels: {kubernetes.io/hostname: partial-node-2, topology.kubernetes.io/zone: region-2}}
status:
  allocatable: {cpu: '64', memory: 256Gi, pods: '110'}
  conditions: [{type: Ready, status: 'True', lastHeartbeatTime: '2026-12-25T05:40:00Z'}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cluster1-my-super-dc-r3-sts
  namespace: partial-update
  uid: b50f767d-3e4b-4759-b257-b2b78942e836
  creationTimestamp: '2026-12-25T04:14:35Z'
  generation: 1
  ownerReferences:
  - apiVersion: cassandra.datastax.com/v1beta1
    kind: CassandraDatacenter
    name: dc1
    uid: 2a77ac86-b375-426b-8a50-2953a284648c
    controller: true
spec:
  replicas: 1
  selector: {matchLabels: {cassandra.datastax.com/datacenter: my-super-dc, cassandra.datastax.com/rack: r3}}
  template:
    metadata: {labels: {cassandra.datastax.com/datacenter: my-super-dc, cassandra.datastax.com/rack: r3}}
    spec:
      containers:
      - {name: cassandra, image: 'cr.k8ssandra.io/k8ssandra/cass-management-api:4.1.5-ubi8'}
      - {name: server-system-logger, image: 'cr.k8ssandra.io/k8ssandra/system-logger:v1.22.1'}
status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, updateRevision: cluster1-my-super-dc-r3-sts-854cdb7ff6}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: cluster1-my-super-dc-r3-sts-854cdb7ff6, namespace: partial-update, creationTimestamp: '2026-12-25T04:14:35Z'}
revision: 1
data: {}
---
apiVersion: v1
kind: Pod
metadata:
  name: cluster1-my-super-dc-r3-sts-0
  namespace: partial-update
  creationTimestamp: '2026-12-25T04:14:35Z'
  ownerReferences:
  - apiVersion: apps/v1
    kind: StatefulSet
    name: cluster1-my-super-dc-r3-sts
    uid: b50f767d-3e4b-4759-b257-b2b78942e836
    controller: true
  labels:
    cassandra.datastax.com/datacenter: my-super-dc
    cassandra.datastax.com/rack: r3
    controller-revision-hash: cluster1-my-super-dc-r3-sts-854cdb7ff6
spec:
  nodeName: partial-node-3
  containers:
  - {name: cassandra, image: 'cr.k8ssandra.io/k8ssandra/cass-management-api:4.1.5-ubi8'}
  - {name: server-system-logger, image: 'cr.k8ssandra.io/k8ssandra/system-logger:v1.22.1'}
  volumes: [{name: server-data, persistentVolumeClaim: {claimName: server-data-cluster1-my-super-dc-r3-sts-0}}]
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-12-25T04:15:33Z'}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: server-data-cluster1-my-super-dc-r3-sts-0, namespace: partial-update}
spec: {volumeName: partial-volume-3, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: partial-volume-3}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disk.example.com, volumeHandle: partial-volume-3}}
status: {phase: Bound}
---
apiVersion: v1
kind: Node
metadata: {name: partial-node-3, labels: {kubernetes.io/hostname: partial-node-3, topology.kubernetes.io/zone: region-3}}
status:
  allocatable: {cpu: '64', memory: 256Gi, pods: '110'}
  conditions: [{type: Ready, status: 'True', lastHeartbeatTime: '2026-12-25T05:40:00Z'}]
---
apiVersion: v1
kind: ServiceList
items: []
