# A ZookeeperCluster that was created again over its kept volumes
# (pravega/zookeeper-operator#506). The metadata znode is still there, so the
# operator fails to create it at every reconcile: status.metaRootCreated stays
# unset and PodsReady stays False, with all three pods Ready.
#
#   holdpoint check -f examples/znode-mismatch.yaml
#
# Trimmed from objects that the real operator wrote, with names changed.
apiVersion: zookeeper.pravega.io/v1beta1
kind: ZookeeperCluster
metadata:
  name: zookeeper
  namespace: znode-mismatch
  uid: 5851d548-3994-4006-b521-6c6309cfe600
  creationTimestamp: "2026-12-25T04:38:29Z"
spec:
  replicas: 3
  image: {repository: pravega/zookeeper, tag: 0.2.15}
  persistence: {reclaimPolicy: Retain}
status:
  conditions:
  - {type: PodsReady, status: "False"}
  - {type: Upgrading, status: "False"}
  - {type: Error, status: "False"}
  members: {ready: [zookeeper-0]}
  replicas: 3
  readyReplicas: 3
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: zookeeper
  namespace: znode-mismatch
  uid: 2429c7e3-b3a8-40de-916f-15159a049ce5
  creationTimestamp: "2026-12-25T04:38:29Z"
  generation: 1
  ownerReferences:
  - {apiVersion: zookeeper.pravega.io/v1beta1, kind: ZookeeperCluster, name: zookeeper, uid: 5851d548-3994-4006-b521-6c6309cfe600, controller: true}
spec:
  replicas: 3
  serviceName: zookeeper-headless
  selector: {matchLabels: {app: zookeeper}}
  template:
    metadata: {labels: {app: zookeeper}}
    spec:
      containers: [{name: zookeeper, image: "pravega/zookeeper:0.2.15"}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
status:
  observedGeneration: 1
  replicas: 3
  readyReplicas: 3
  currentRevision: zookeeper-785ccf6767
  updateRevision: zookeeper-785ccf6767
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: zookeeper-785ccf6767, namespace: znode-mismatch, creationTimestamp: "2026-12-25T04:38:29Z"}
revision: 1
data: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: zookeeper, namespace: znode-mismatch, generation: 1}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: zookeeper}}}
status: {observedGeneration: 1, expectedPods: 3, currentHealthy: 3, desiredHealthy: 2, disruptionsAllowed: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: zookeeper-0
  namespace: znode-mismatch
  uid: 37ffe696-9499-438b-84af-cedcb781b037
  creationTimestamp: "2026-12-25T04:38:29Z"
  labels: {app: zookeeper, controller-revision-hash: zookeeper-785ccf6767}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: zookeeper, uid: 2429c7e3-b3a8-40de-916f-15159a049ce5, controller: true}
spec:
  nodeName: zk-node-0
  containers: [{name: zookeeper, image: "pravega/zookeeper:0.2.15", ports: [{name: client, containerPort: 2181}]}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data-zookeeper-0}}]
status:
  phase: Running
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T04:38:35Z"}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-zookeeper-0, namespace: znode-mismatch}
spec: {volumeName: zk-volume-0, accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: zk-volume-0}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 20Gi}
  claimRef: {namespace: znode-mismatch, name: data-zookeeper-0}
  csi: {driver: disk.example.com, volumeHandle: zk-volume-0}
status: {phase: Bound}
---
apiVersion: v1
kind: Node
metadata:
  name: zk-node-0
  labels: {kubernetes.io/hostname: zk-node-0, topology.kubernetes.io/zone: region-1}
status:
  allocatable: {cpu: "64", memory: 256Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Pod
metadata:
  name: zookeeper-1
  namespace: znode-mismatch
  uid: 4afeff89-43d7-44ce-adac-2bb7874e2a7c
  creationTimestamp: "2026-12-25T04:38:35Z"
  labels: {app: zookeeper, controller-revision-hash: zookeeper-785ccf6767}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: zookeeper, uid: 2429c7e3-b3a8-40de-916f-15159a049ce5, controller: true}
spec:
  nodeName: zk-node-1
  containers: [{name: zookeeper, image: "pravega/zookeeper:0.2.15", ports: [{name: client, containerPort: 2181}]}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data-zookeeper-1}}]
status:
  phase: Running
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T04:38:42Z"}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-zookeeper-1, namespace: znode-mismatch}
spec: {volumeName: zk-volume-1, accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: zk-volume-1}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 20Gi}
  claimRef: {namespace: znode-mismatch, name: data-zookeeper-1}
  csi: {driver: disk.example.com, volumeHandle: zk-volume-1}
status: {phase: Bound}
---
apiVersion: v1
kind: Node
metadata:
  name: zk-node-1
  labels: {kubernetes.io/hostname: zk-node-1, topology.kubernetes.io/zone: region-2}
status:
  allocatable: {cpu: "64", memory: 256Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Pod
metadata:
  name: zookeeper-2
  namespace: znode-mismatch
  uid: 549500ab-9b9e-46b5-b679-4a1c58e9f9a1
  creationTimestamp: "2026-12-25T04:38:42Z"
  labels: {app: zookeeper, controller-revision-hash: zookeeper-785ccf6767}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: zookeeper, uid: 2429c7e3-b3a8-40de-916f-15159a049ce5, controller: true}
spec:
  nodeName: zk-node-2
  containers: [{name: zookeeper, image: "pravega/zookeeper:0.2.15", ports: [{name: client, containerPort: 2181}]}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data-zookeeper-2}}]
status:
  phase: Running
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T04:38:48Z"}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-zookeeper-2, namespace: znode-mismatch}
spec: {volumeName: zk-volume-2, accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: zk-volume-2}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 20Gi}
  claimRef: {namespace: znode-mismatch, name: data-zookeeper-2}
  csi: {driver: disk.example.com, volumeHandle: zk-volume-2}
status: {phase: Bound}
---
apiVersion: v1
kind: Node
metadata:
  name: zk-node-2
  labels: {kubernetes.io/hostname: zk-node-2, topology.kubernetes.io/zone: region-3}
status:
  allocatable: {cpu: "64", memory: 256Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: ServiceList
items: []
