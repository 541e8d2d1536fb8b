# CassKop 2.1.16 looping on its first rack (cscetbon/casskop#108). rack1 has the
# new image and every pod is Ready, but its action starts again twice a minute,
# so rack2 and rack3 are never updated.
#
#   holdpoint check -f examples/looping-action.yaml
#
# Trimmed from objects that the real operator wrote, with names changed and a
# tighter budget. The nodes' heartbeats date it an hour or more after the event.
apiVersion: db.orange.com/v2
kind: CassandraCluster
metadata:
  name: cassandra-cluster
  namespace: looping-action
  uid: efc8a6e6-db1e-4d0f-8951-0a3711dc06f9
  creationTimestamp: '2026-12-25T04:18:50Z'
spec:
  cassandraImage: cassandra:3.11.14
  nodesPerRacks: 1
  topology: {dc: [{name: dc1, rack: [{name: rack1}, {name: rack2}, {name: rack3}]}]}
status:
  phase: Pending
  lastClusterAction: UpdateStatefulSet
  lastClusterActionStatus: Ongoing
  cassandraRackStatus:
    dc1-rack1: {phase: Running, cassandraLastAction: {name: UpdateStatefulSet, status: Ongoing, startTime: '2026-12-25T04:40:38Z'}}
    dc1-rack2: {phase: Running, cassandraLastAction: {name: Initializing, status: Done, endTime: '2026-12-25T04:19:16Z'}}
    dc1-rack3: {phase: Running, cassandraLastAction: {name: Initializing, status: Done, endTime: '2026-12-25T04:19:27Z'}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: cassandra-cluster, namespace: looping-action, generation: 1}
spec: {maxUnavailable: 1, selector: {matchLabels: {cassandracluster: cassandra-cluster}}}
status: {observedGeneration: 1, expectedPods: 3, currentHealthy: 3, desiredHealthy: 2, disruptionsAllowed: 1}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cassandra-cluster-dc1-rack1
  namespace: looping-action
  uid: 9c3881e3-8980-49a8-984b-4da2cdfca876
  creationTimestamp: '2026-12-25T04:18:56Z'
  generation: 2
  ownerReferences:
  - apiVersion: db.orange.com/v2
    kind: CassandraCluster
    name: cassandra-cluster
    uid: efc8a6e6-db1e-4d0f-8951-0a3711dc06f9
    controller: true
spec:
  replicas: 1
  selector: {matchLabels: {cassandracluster: cassandra-cluster, dc-rack: dc1-rack1, cassandraclusters.db.orange.com.dc: dc1}}
  template:
    metadata: {labels: {cassandracluster: cassandra-cluster, dc-rack: dc1-rack1, cassandraclusters.db.orange.com.dc: dc1}}
    spec: {containers: [{name: cassandra, image: 'cassandra:3.11.14'}]}
status: {observedGeneration: 2, replicas: 1, readyReplicas: 1, updateRevision: cassandra-cluster-dc1-rack1-b5794478f}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: cassandra-cluster-dc1-rack1-b5794478f, namespace: looping-action, creationTimestamp: '2026-12-25T04:37:18Z'}
revision: 2
data: {}
---
apiVersion: v1
kind: Pod
metadata:
  name: cassandra-cluster-dc1-rack1-0
  namespace: looping-action
  creationTimestamp: '2026-12-25T04:37:21Z'
  ownerReferences:
  - apiVersion: apps/v1
    kind: StatefulSet
    name: cassandra-cluster-dc1-rack1
    uid: 9c3881e3-8980-49a8-984b-4da2cdfca876
    controller: true
  labels:
    cassandracluster: cassandra-cluster
    dc-rack: dc1-rack1
    cassandraclusters.db.orange.com.dc: dc1
    controller-revision-hash: cassandra-cluster-dc1-rack1-b5794478f
spec:
  nodeName: loop-node-1
  containers: [{name: cassandra, image: 'cassandra:3.11.14'}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data-cassandra-cluster-dc1-rack1-0}}]
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-12-25T04:37:27Z'}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-cassandra-cluster-dc1-rack1-0, namespace: looping-action}
spec: {volumeName: loop-volume-1, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: loop-volume-1}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disk.example.com, volumeHandle: loop-volume-1}}
status: {phase: Bound}
---
apiVersion: v1
kind: Node
metadata: {name: loop-node-1, labels: {kubernetes.io/hostname: loop-node-1, topology.kubernetes.io/zone: region-1}}
status:
  allocatable: {cpu: '64', memory: 256Gi, pods: '110'}
  conditions: [{type: Ready, status: 'True', lastHeartbeatTime: '2026-12-25T05:40:00Z'}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cassandra-cluster-dc1-rack2
  namespace: looping-action
  uid: f8ac6cf6-e8eb-4727-9b7a-a18b1cb32df7
  creationTimestamp: '2026-12-25T04:19:06Z'
  generation: 1
  ownerReferences:
  - apiVersion: db.orange.com/v2
    kind: CassandraCluster
    name: cassandra-cluster
    uid: efc8a6e6-db1e-4d0f-8951-0a3711dc06f9
    controller: true
spec:
  replicas: 1
  selector: {matchLabels: {cassandracluster: cassandra-cluster, dc-rack: dc1-rack2, cassandraclusters.db.orange.com.dc: dc1}}
  template:
    metadata: {labels: {cassandracluster: cassandra-cluster, dc-rack: dc1-rack2, cassandraclusters.db.orange.com.dc: dc1}}
    spec: {containers: [{name: cassandra, image: 'cassandra:3.11.10'}]}
status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, updateRevision: cassandra-cluster-dc1-rack2-69574979f8}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: cassandra-cluster-dc1-rack2-69574979f8, namespace: looping-action, creationTimestamp: '2026-12-25T04:19:06Z'}
revision: 1
data: {}
---
apiVersion: v1
kind: Pod
metadata:
  name: cassandra-cluster-dc1-rack2-0
  namespace: looping-action
  creationTimestamp: '2026-12-25T04:19:06Z'
  ownerReferences:
  - apiVersion: apps/v1
    kind: StatefulSet
    name: cassandra-cluster-dc1-rack2
    uid: f8ac6cf6-e8eb-4727-9b7a-a18b1cb32df7
    controller: true
  labels:
    cassandracluster: cassandra-cluster
    dc-rack: dc1-rack2
    cassandraclusters.db.orange.com.dc: dc1
    controller-revision-hash: cassandra-cluster-dc1-rack2-69574979f8
spec:
  nodeName: loop-node-2
  containers: [{name: cassandra, image: 'cassandra:3.11.10'}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data-cassandra-cluster-dc1-rack2-0}}]
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-12-25T04:19:14Z'}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-cassandra-cluster-dc1-rack2-0, namespace: looping-action}
spec: {volumeName: loop-volume-2, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: loop-volume-2}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disk.example.com, volumeHandle: loop-volume-2}}
status: {phase: Bound}
---
apiVersion: v1
kind: Node
metadata: {name: loop-node-2, labels: {kubernetes.io/hostname: loop-node-2, topology.kubernetes.io/zone: region-2}}
status:
  allocatable: {cpu: '64', memory: 256Gi, pods: '110'}
  conditions: [{type: Ready, status: 'True', lastHeartbeatTime: '2026-12-25T05:40:00Z'}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cassandra-cluster-dc1-rack3
  namespace: looping-action
  uid: b6035997-ca39-4188-9aa9-6166d97d5d8e
  creationTimestamp: '2026-12-25T04:19:16Z'
  generation: 1
  ownerReferences:
  - apiVersion: db.orange.com/v2
    kind: CassandraCluster
    name: cassandra-cluster
    uid: efc8a6e6-db1e-4d0f-8951-0a3711dc06f9
    controller: true
spec:
  replicas: 1
  selector: {matchLabels: {cassandracluster: cassandra-cluster, dc-rack: dc1-rack3, cassandraclusters.db.orange.com.dc: dc1}}
  template:
    metadata: {labels: {cassandracluster: cassandra-cluster, dc-rack: dc1-rack3, cassandraclusters.db.orange.com.dc: dc1}}
    spec: {containers: [{name: cassandra, image: 'cassandra:3.11.10'}]}
status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, updateRevision: cassandra-cluster-dc1-rack3-6bbf969d99}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: cassandra-cluster-dc1-rack3-6bbf969d99, namespace: looping-action, creationTimestamp: '2026-12-25T04:19:16Z'}
revision: 1
data: {}
---
apiVersion: v1
kind: Pod
metadata:
  name: cassandra-cluster-dc1-rack3-0
  namespace: looping-action
  creationTimestamp: '2026-12-25T04:19:17Z'
  ownerReferences:
  - apiVersion: apps/v1
    kind: StatefulSet
    name: cassandra-cluster-dc1-rack3
    uid: b6035997-ca39-4188-9aa9-6166d97d5d8e
    controller: true
  labels:
    cassandracluster: cassandra-cluster
    dc-rack: dc1-rack3
    cassandraclusters.db.orange.com.dc: dc1
    controller-revision-hash: cassandra-cluster-dc1-rack3-6bbf969d99
spec:
  nodeName: loop-node-3
  containers: [{name: cassandra, image: 'cassandra:3.11.10'}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data-cassandra-cluster-dc1-rack3-0}}]
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-12-25T04:19:24Z'}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-cassandra-cluster-dc1-rack3-0, namespace: looping-action}
spec: {volumeName: loop-volume-3, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: loop-volume-3}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disk.example.com, volumeHandle: loop-volume-3}}
status: {phase: Bound}
---
apiVersion: v1
kind: Node
metadata: {name: loop-node-3, labels: {kubernetes.io/hostname: loop-node-3, topology.kubernetes.io/zone: region-3}}
status:
  allocatable: {cpu: '64', memory: 256Gi, pods: '110'}
  conditions: [{type: Ready, status: 'True', lastHeartbeatTime: '2026-12-25T05:40:00Z'}]
---
apiVersion: v1
kind: ServiceList
items: []
