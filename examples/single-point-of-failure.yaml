# Both replicas of an HA workload were scheduled while worker-a was the only
# Ready node, and their local volumes keep them there. Every pod is Ready, and
# draining worker-a takes monitoring down. Written for this example, after
# openshift/cluster-monitoring-operator#1330.
apiVersion: v1
kind: Node
metadata:
  name: worker-a
  uid: 7c1e5a10-0000-4000-8000-00000000000a
  creationTimestamp: "2026-12-25T03:05:00Z"
  labels: {kubernetes.io/hostname: worker-a, node-role.kubernetes.io/infra: ""}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
  conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-12-25T03:05:00Z"}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-b
  uid: 7c1e5a10-0000-4000-8000-00000000000b
  creationTimestamp: "2026-12-25T03:40:00Z"
  labels: {kubernetes.io/hostname: worker-b, node-role.kubernetes.io/infra: ""}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
  conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-12-25T03:40:00Z"}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local-disks}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  namespace: single-point-of-failure
  name: prometheus
  uid: 7c1e5a10-0000-4000-8000-000000000100
  generation: 1
  creationTimestamp: "2026-12-25T03:10:00Z"
spec:
  replicas: 2
  serviceName: prometheus
  selector:
    matchLabels: {app: prometheus}
  template:
    metadata:
      labels: {app: prometheus}
    spec:
      nodeSelector: {node-role.kubernetes.io/infra: ""}
      containers:
        - {name: prometheus, image: example.com/prometheus:3.5.0}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        storageClassName: local-disks
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 100Gi}}
status:
  observedGeneration: 1
  replicas: 2
  readyReplicas: 2
  updatedReplicas: 2
  currentRevision: prometheus-6d4b8f7c9
  updateRevision: prometheus-6d4b8f7c9
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  namespace: single-point-of-failure
  name: prometheus-6d4b8f7c9
  creationTimestamp: "2026-12-25T03:10:00Z"
  ownerReferences:
    - {apiVersion: apps/v1, kind: StatefulSet, name: prometheus, uid: 7c1e5a10-0000-4000-8000-000000000100, controller: true}
revision: 1
data: {}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: single-point-of-failure
  name: prometheus-0
  uid: 7c1e5a10-0000-4000-8000-000000000110
  creationTimestamp: "2026-12-25T03:10:01Z"
  labels: {app: prometheus, controller-revision-hash: prometheus-6d4b8f7c9}
  ownerReferences:
    - {apiVersion: apps/v1, kind: StatefulSet, name: prometheus, uid: 7c1e5a10-0000-4000-8000-000000000100, controller: true}
spec:
  nodeName: worker-a
  nodeSelector: {node-role.kubernetes.io/infra: ""}
  containers:
    - {name: prometheus, image: example.com/prometheus:3.5.0}
  volumes:
    - name: data
      persistentVolumeClaim: {claimName: data-prometheus-0}
status:
  phase: Running
  conditions:
    - {type: PodScheduled, status: "True", lastTransitionTime: "2026-12-25T03:10:02Z"}
    - {type: Ready, status: "True", lastTransitionTime: "2026-12-25T03:10:19Z"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  namespace: single-point-of-failure
  name: data-prometheus-0
  uid: 7c1e5a10-0000-4000-8000-000000000120
  creationTimestamp: "2026-12-25T03:10:01Z"
spec:
  storageClassName: local-disks
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 100Gi}}
  volumeName: worker-a-disk-0
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: worker-a-disk-0}
spec:
  storageClassName: local-disks
  accessModes: [ReadWriteOnce]
  capacity: {storage: 100Gi}
  persistentVolumeReclaimPolicy: Delete
  local: {path: /mnt/disk-0}
  claimRef: {namespace: single-point-of-failure, name: data-prometheus-0, uid: 7c1e5a10-0000-4000-8000-000000000120}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: kubernetes.io/hostname, operator: In, values: [worker-a]}
status: {phase: Bound}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: single-point-of-failure
  name: prometheus-1
  uid: 7c1e5a10-0000-4000-8000-000000000111
  creationTimestamp: "2026-12-25T03:10:21Z"
  labels: {app: prometheus, controller-revision-hash: prometheus-6d4b8f7c9}
  ownerReferences:
    - {apiVersion: apps/v1, kind: StatefulSet, name: prometheus, uid: 7c1e5a10-0000-4000-8000-000000000100, controller: true}
spec:
  nodeName: worker-a
  nodeSelector: {node-role.kubernetes.io/infra: ""}
  containers:
    - {name: prometheus, image: example.com/prometheus:3.5.0}
  volumes:
    - name: data
      persistentVolumeClaim: {claimName: data-prometheus-1}
status:
  phase: Running
  conditions:
    - {type: PodScheduled, status: "True", lastTransitionTime: "2026-12-25T03:10:22Z"}
    - {type: Ready, status: "True", lastTransitionTime: "2026-12-25T03:10:39Z"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  namespace: single-point-of-failure
  name: data-prometheus-1
  uid: 7c1e5a10-0000-4000-8000-000000000121
  creationTimestamp: "2026-12-25T03:10:21Z"
spec:
  storageClassName: local-disks
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 100Gi}}
  volumeName: worker-a-disk-1
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: worker-a-disk-1}
spec:
  storageClassName: local-disks
  accessModes: [ReadWriteOnce]
  capacity: {storage: 100Gi}
  persistentVolumeReclaimPolicy: Delete
  local: {path: /mnt/disk-1}
  claimRef: {namespace: single-point-of-failure, name: data-prometheus-1, uid: 7c1e5a10-0000-4000-8000-000000000121}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: kubernetes.io/hostname, operator: In, values: [worker-a]}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: worker-b-disk-0}
spec:
  storageClassName: local-disks
  accessModes: [ReadWriteOnce]
  capacity: {storage: 100Gi}
  persistentVolumeReclaimPolicy: Delete
  local: {path: /mnt/disk-0}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: kubernetes.io/hostname, operator: In, values: [worker-b]}
status: {phase: Available}
---
apiVersion: policy/v1
kind: PodDisruptionBudgetList
items: []
---
apiVersion: v1
kind: ServiceList
items: []
