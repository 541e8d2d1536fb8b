# CloudNativePG 1.30.0 with its operator down. Every database pod is Ready and
# the status still says "Cluster in healthy state". But only the operator can
# switch the primary over, so a drain of the primary's node would hang.
#
#   holdpoint check -f examples/dead-operator.yaml
#
# Trimmed from objects that the real operator wrote, with names and times
# changed. The status of the operator's own pod is invented. The nodes'
# heartbeats date it an hour or more after the event.
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: pg, namespace: dead-operator, uid: 4104cf14-b39c-4dcb-9a73-76005395631d, generation: 2, creationTimestamp: '2026-12-25T04:19:51Z'}
spec:
  instances: 3
  imageName: ghcr.io/cloudnative-pg/postgresql:17.5
  enablePDB: true
  affinity: {podAntiAffinityType: required}
  storage: {resizeInUseVolumes: true, size: 10Gi}
status:
  phase: Cluster in healthy state
  instances: 3
  readyInstances: 3
  currentPrimary: pg-1
  targetPrimary: pg-1
  conditions:
  - {type: Ready, status: 'True', reason: ClusterIsReady, lastTransitionTime: '2026-12-25T04:22:45Z'}
  - {type: ContinuousArchiving, status: 'True', reason: ContinuousArchivingSuccess, lastTransitionTime: '2026-12-25T04:20:04Z'}
---
apiVersion: v1
kind: Pod
metadata:
  name: pg-1
  namespace: dead-operator
  uid: 529efad5-9f42-43bb-bec4-7722f9cb78d9
  creationTimestamp: '2026-12-25T04:20:03Z'
  labels: {cnpg.io/cluster: pg, cnpg.io/instanceName: pg-1, cnpg.io/instanceRole: primary, cnpg.io/podRole: instance}
  ownerReferences:
  - {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: pg, uid: 4104cf14-b39c-4dcb-9a73-76005395631d, controller: true}
spec:
  nodeName: pg-node-3
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchExpressions:
          - key: cnpg.io/cluster
            operator: In
            values: [pg]
          - key: cnpg.io/podRole
            operator: In
            values: [instance]
        topologyKey: kubernetes.io/hostname
  containers:
  - {name: postgres, image: 'ghcr.io/cloudnative-pg/postgresql:17.5'}
  volumes:
  - name: pgdata
    persistentVolumeClaim: {claimName: pg-1}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True', lastTransitionTime: '2026-12-25T04:22:20Z'}
  - {type: PodScheduled, status: 'True', lastTransitionTime: '2026-12-25T04:20:03Z'}
---
apiVersion: v1
kind: Pod
metadata:
  name: pg-2
  namespace: dead-operator
  uid: 1c20331f-783d-4fee-9686-8fd4468c6f75
  creationTimestamp: '2026-12-25T04:20:12Z'
  labels: {cnpg.io/cluster: pg, cnpg.io/instanceName: pg-2, cnpg.io/instanceRole: replica, cnpg.io/podRole: instance}
  ownerReferences:
  - {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: pg, uid: 4104cf14-b39c-4dcb-9a73-76005395631d, controller: true}
spec:
  nodeName: pg-node-2
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchExpressions:
          - key: cnpg.io/cluster
            operator: In
            values: [pg]
          - key: cnpg.io/podRole
            operator: In
            values: [instance]
        topologyKey: kubernetes.io/hostname
  containers:
  - {name: postgres, image: 'ghcr.io/cloudnative-pg/postgresql:17.5'}
  volumes:
  - name: pgdata
    persistentVolumeClaim: {claimName: pg-2}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True', lastTransitionTime: '2026-12-25T04:22:45Z'}
  - {type: PodScheduled, status: 'True', lastTransitionTime: '2026-12-25T04:20:12Z'}
---
apiVersion: v1
kind: Pod
metadata:
  name: pg-3
  namespace: dead-operator
  uid: 16c13bf8-561a-47b4-aaef-b53a705bf8e9
  creationTimestamp: '2026-12-25T04:20:21Z'
  labels: {cnpg.io/cluster: pg, cnpg.io/instanceName: pg-3, cnpg.io/instanceRole: replica, cnpg.io/podRole: instance}
  ownerReferences:
  - {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: pg, uid: 4104cf14-b39c-4dcb-9a73-76005395631d, controller: true}
spec:
  nodeName: pg-node-1
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchExpressions:
          - key: cnpg.io/cluster
            operator: In
            values: [pg]
          - key: cnpg.io/podRole
            operator: In
            values: [instance]
        topologyKey: kubernetes.io/hostname
  containers:
  - {name: postgres, image: 'ghcr.io/cloudnative-pg/postgresql:17.5'}
  volumes:
  - name: pgdata
    persistentVolumeClaim: {claimName: pg-3}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True', lastTransitionTime: '2026-12-25T04:20:24Z'}
  - {type: PodScheduled, status: 'True', lastTransitionTime: '2026-12-25T04:20:21Z'}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pg-1
  namespace: dead-operator
  uid: 0a82a4b2-4b14-4b73-a83b-20d6e0e6449d
  creationTimestamp: '2026-12-25T04:19:57Z'
  labels: {cnpg.io/cluster: pg, cnpg.io/instanceName: pg-1, cnpg.io/instanceRole: primary, cnpg.io/pvcRole: PG_DATA}
  ownerReferences:
  - {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: pg, uid: 4104cf14-b39c-4dcb-9a73-76005395631d, controller: true}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
  volumeName: pvc-0a82a4b2-4b14-4b73-a83b-20d6e0e6449d
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pg-2
  namespace: dead-operator
  uid: b0057a9f-ed84-4ae6-9bd5-59e9db7d5c0f
  creationTimestamp: '2026-12-25T04:20:06Z'
  labels: {cnpg.io/cluster: pg, cnpg.io/instanceName: pg-2, cnpg.io/instanceRole: replica, cnpg.io/pvcRole: PG_DATA}
  ownerReferences:
  - {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: pg, uid: 4104cf14-b39c-4dcb-9a73-76005395631d, controller: true}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
  volumeName: pvc-b0057a9f-ed84-4ae6-9bd5-59e9db7d5c0f
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pg-3
  namespace: dead-operator
  uid: e92a32da-435c-44ca-82dc-c92b93fe7cf2
  creationTimestamp: '2026-12-25T04:20:15Z'
  labels: {cnpg.io/cluster: pg, cnpg.io/instanceName: pg-3, cnpg.io/instanceRole: replica, cnpg.io/pvcRole: PG_DATA}
  ownerReferences:
  - {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: pg, uid: 4104cf14-b39c-4dcb-9a73-76005395631d, controller: true}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
  volumeName: pvc-e92a32da-435c-44ca-82dc-c92b93fe7cf2
status: {phase: Bound}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pg
  namespace: dead-operator
  uid: faa18061-53ca-4af3-a592-bcf51e55d6b3
  generation: 1
  creationTimestamp: '2026-12-25T04:19:56Z'
  labels: {cnpg.io/cluster: pg}
  ownerReferences:
  - {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: pg, uid: 4104cf14-b39c-4dcb-9a73-76005395631d, controller: true}
spec:
  minAvailable: 1
  selector:
    matchLabels: {cnpg.io/cluster: pg, cnpg.io/instanceRole: replica}
status:
  conditions:
  - {type: DisruptionAllowed, status: 'True', reason: SufficientPods, lastTransitionTime: '2026-12-25T04:22:45Z'}
  currentHealthy: 2
  desiredHealthy: 1
  disruptionsAllowed: 1
  expectedPods: 2
  observedGeneration: 1
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pg-primary
  namespace: dead-operator
  uid: c921d8c1-de65-4eca-854f-8941c31727f4
  generation: 1
  creationTimestamp: '2026-12-25T04:19:56Z'
  labels: {cnpg.io/cluster: pg}
  ownerReferences:
  - {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: pg, uid: 4104cf14-b39c-4dcb-9a73-76005395631d, controller: true}
spec:
  minAvailable: 1
  selector:
    matchLabels: {cnpg.io/cluster: pg, cnpg.io/instanceRole: primary}
status:
  conditions:
  - {type: DisruptionAllowed, status: 'False', reason: InsufficientPods, lastTransitionTime: '2026-12-25T04:19:56Z'}
  currentHealthy: 1
  desiredHealthy: 1
  disruptionsAllowed: 0
  expectedPods: 1
  observedGeneration: 1
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: cnpg-controller-manager-68bfd8895b
  namespace: cnpg-system
  uid: 29206de6-2c74-4319-a6ed-e31f058a649d
  creationTimestamp: '2026-12-25T04:19:47Z'
  labels: {app.kubernetes.io/name: cloudnative-pg, pod-template-hash: 68bfd8895b}
  ownerReferences:
  - {apiVersion: apps/v1, kind: Deployment, name: cnpg-controller-manager, uid: c585d7e4-1a76-407c-89e9-b6d42498f5c4, controller: true}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: cloudnative-pg, pod-template-hash: 68bfd8895b}
  template:
    metadata:
      labels: {app.kubernetes.io/name: cloudnative-pg, pod-template-hash: 68bfd8895b}
    spec:
      containers:
      - {name: manager, image: 'ghcr.io/cloudnative-pg/cloudnative-pg:1.30.0'}
---
apiVersion: v1
kind: Pod
metadata:
  name: cnpg-controller-manager-68bfd8895b-mrxls
  namespace: cnpg-system
  uid: e5caaffd-b712-47cb-bd65-ee781198216a
  creationTimestamp: '2026-12-25T04:19:47Z'
  labels: {app.kubernetes.io/name: cloudnative-pg, pod-template-hash: 68bfd8895b}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: cnpg-controller-manager-68bfd8895b, uid: 29206de6-2c74-4319-a6ed-e31f058a649d, controller: true}
spec:
  nodeName: pg-node-1
  containers:
  - {name: manager, image: 'ghcr.io/cloudnative-pg/cloudnative-pg:1.30.0'}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'False', reason: ContainersNotReady, lastTransitionTime: '2026-12-25T04:23:20Z'}
  - {type: PodScheduled, status: 'True', lastTransitionTime: '2026-12-25T04:19:47Z'}
  containerStatuses:
  - name: manager
    ready: false
    restartCount: 7
    state:
      waiting: {message: back-off 5m0s restarting failed container, reason: CrashLoopBackOff}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: db9c8771.cnpg.io, namespace: cnpg-system, uid: 491de32a-6d00-4a93-b709-9b6d147fc50f, creationTimestamp: '2026-12-25T04:19:54Z'}
spec: {acquireTime: '2026-12-25T04:19:54.343583Z', holderIdentity: cnpg-controller-manager-68bfd8895b-mrxls_4372a92e-7461-4ec7-bb3b-1b5f1cba7020, leaseDurationSeconds: 15,
  leaseTransitions: 0, renewTime: '2026-12-25T04:23:19.245696Z'}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pvc-0a82a4b2-4b14-4b73-a83b-20d6e0e6449d}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 10Gi}
  claimRef: {namespace: dead-operator, name: pg-1, uid: 0a82a4b2-4b14-4b73-a83b-20d6e0e6449d}
  csi: {driver: disk.csi.example.com, volumeHandle: vol-0a82a4b2}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: topology.kubernetes.io/zone
          operator: In
          values: [zone-c]
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pvc-b0057a9f-ed84-4ae6-9bd5-59e9db7d5c0f}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 10Gi}
  claimRef: {namespace: dead-operator, name: pg-2, uid: b0057a9f-ed84-4ae6-9bd5-59e9db7d5c0f}
  csi: {driver: disk.csi.example.com, volumeHandle: vol-b0057a9f}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: topology.kubernetes.io/zone
          operator: In
          values: [zone-b]
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pvc-e92a32da-435c-44ca-82dc-c92b93fe7cf2}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 10Gi}
  claimRef: {namespace: dead-operator, name: pg-3, uid: e92a32da-435c-44ca-82dc-c92b93fe7cf2}
  csi: {driver: disk.csi.example.com, volumeHandle: vol-e92a32da}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: topology.kubernetes.io/zone
          operator: In
          values: [zone-a]
status: {phase: Bound}
---
apiVersion: v1
kind: Node
metadata:
  name: pg-node-1
  labels: {kubernetes.io/hostname: pg-node-1, topology.kubernetes.io/zone: zone-a}
status:
  allocatable: {cpu: '64', memory: 256Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True', lastHeartbeatTime: '2026-12-25T05:40:00Z'}
---
apiVersion: v1
kind: Node
metadata:
  name: pg-node-2
  labels: {kubernetes.io/hostname: pg-node-2, topology.kubernetes.io/zone: zone-b}
status:
  allocatable: {cpu: '64', memory: 256Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True', lastHeartbeatTime: '2026-12-25T05:40:00Z'}
---
apiVersion: v1
kind: Node
metadata:
  name: pg-node-3
  labels: {kubernetes.io/hostname: pg-node-3, topology.kubernetes.io/zone: zone-c}
status:
  allocatable: {cpu: '64', memory: 256Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True', lastHeartbeatTime: '2026-12-25T05:40:00Z'}
---
apiVersion: apps/v1
kind: StatefulSetList
items: []
---
apiVersion: apps/v1
kind: ControllerRevisionList
items: []
---
apiVersion: v1
kind: ServiceList
items: []
