# The workload of single-point-of-failure.yaml after its remedy: prometheus-1
# has a new volume on worker-b, and there is a PodDisruptionBudget. It has a
# namespace of its own, so that both files can be read together. Written for
# docs/guide.md.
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
  namespace: mended
  name: prometheus
  uid: 8d2f6b21-0000-4000-8000-000000000100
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
  namespace: mended
  name: prometheus-6d4b8f7c9
  creationTimestamp: "2026-12-25T03:10:00Z"
  ownerReferences:
    - {apiVersion: apps/v1, kind: StatefulSet, name: prometheus, uid: 8d2f6b21-0000-4000-8000-000000000100, controller: true}
revision: 1
data: {}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: mended
  name: prometheus-0
  uid: 8d2f6b21-0000-4000-8000-000000000110
  creationTimestamp: "2026-12-25T03:10:01Z"
  labels: {app: prometheus, controller-revision-hash: prometheus-6d4b8f7c9}
  ownerReferences:
    - {apiVersion: apps/v1, kind: StatefulSet, name: prometheus, uid: 8d2f6b21-0000-4000-8000-000000000100, controller: true}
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
  namespace: mended
  name: data-prometheus-0
  uid: 8d2f6b21-0000-4000-8000-000000000120
  creationTimestamp: "2026-12-25T03:10:01Z"
spec:
  storageClassName: local-disks
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 100Gi}}
  volumeName: worker-a-disk-2
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: worker-a-disk-2}
spec:
  storageClassName: local-disks
  accessModes: [ReadWriteOnce]
  capacity: {storage: 100Gi}
  persistentVolumeReclaimPolicy: Delete
  local: {path: /mnt/disk-2}
  claimRef: {namespace: mended, name: data-prometheus-0, uid: 8d2f6b21-0000-4000-8000-000000000120}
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
  namespace: mended
  name: prometheus-1
  uid: 8d2f6b21-0000-4000-8000-000000000112
  creationTimestamp: "2026-12-25T03:45:21Z"
  labels: {app: prometheus, controller-revision-hash: prometheus-6d4b8f7c9}
  ownerReferences:
    - {apiVersion: apps/v1, kind: StatefulSet, name: prometheus, uid: 8d2f6b21-0000-4000-8000-000000000100, controller: true}
spec:
  nodeName: worker-b
  nodeSelector: {node-role.kubernetes.io/infra: ""}
  containers:
    - {name: prometheus, image: example.com/prometheus:3.5.0}
  volumes:
    - name: data
      persistentVolumeClaim: {claimName: data-prometheus-1}
status:
  phase: Running
  conditions:
    - {type: PodScheduled, status: "True", lastTransitionTime: "2026-12-25T03:45:22Z"}
    - {type: Ready, status: "True", lastTransitionTime: "2026-12-25T03:45:39Z"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  namespace: mended
  name: data-prometheus-1
  uid: 8d2f6b21-0000-4000-8000-000000000122
  creationTimestamp: "2026-12-25T03:45:21Z"
spec:
  storageClassName: local-disks
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 100Gi}}
  volumeName: worker-b-disk-2
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: worker-b-disk-2}
spec:
  storageClassName: local-disks
  accessModes: [ReadWriteOnce]
  capacity: {storage: 100Gi}
  persistentVolumeReclaimPolicy: Delete
  local: {path: /mnt/disk-2}
  claimRef: {namespace: mended, name: data-prometheus-1, uid: 8d2f6b21-0000-4000-8000-000000000122}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: kubernetes.io/hostname, operator: In, values: [worker-b]}
status: {phase: Bound}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {namespace: mended, name: prometheus, generation: 1}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: prometheus}
status: {observedGeneration: 1, expectedPods: 2, currentHealthy: 2, desiredHealthy: 1, disruptionsAllowed: 1}
---
apiVersion: v1
kind: ServiceList
items: []
