# A Holdpoint snapshot; read it with: holdpoint check -f FILE
# It holds names, labels, images, pod addresses and the messages of conditions.
# Environment values, arguments and other configuration are dropped or hashed.
apiVersion: v1
items:
- apiVersion: holdpoint.io/v1
  coverage:
    CassandraCluster:
      availability: synced
    CassandraDatacenter:
      availability: synced
    CassandraTask:
      availability: synced
    ConfigMap:
      availability: synced
    ControllerRevision:
      availability: synced
    Infrastructure:
      availability: not provided
    Node:
      availability: synced
    PersistentVolume:
      availability: synced
    PersistentVolumeClaim:
      availability: not provided
    Pod:
      availability: synced
    ReplicaSet:
      availability: synced
    StatefulSet:
      availability: synced
    ZookeeperCluster:
      availability: synced
  kind: Snapshot
  metadata:
    name: snapshot
  takenAt: "2026-05-16T05:04:10Z"
- apiVersion: db.orange.com/v2
  kind: CassandraCluster
  metadata:
    name: db
    namespace: vault
    uid: uid-db
  spec:
    nodesPerRacks: 1
    topology:
      dc:
      - name: dc1
        rack:
        - config:
            digest: redacted-45a569b16c9e90c62185c440
          name: r1
        - config:
            digest: redacted-45a569b16c9e90c62185c440
          name: r2
  status: {}
- apiVersion: cassandra.datastax.com/v1beta1
  kind: CassandraDatacenter
  metadata:
    name: dc
    namespace: vault
  spec:
    podTemplateSpec:
      spec:
        containers:
        - env:
          - name: TOKEN
          image: cassandra:4
          name: cassandra
    size: 1
- apiVersion: control.k8ssandra.io/v1alpha1
  kind: CassandraTask
  metadata:
    name: task
    namespace: vault
  spec:
    datacenter:
      name: dc
    jobs:
    - args: {}
      command: flush
- apiVersion: v1
  data:
    image_config.yaml: '{"apiVersion":"config.k8ssandra.io/v1beta1","imageRegistry":"mirror.example.com","kind":"ImageConfig"}'
  kind: ConfigMap
  metadata:
    name: cass-operator-manager-config
    namespace: vault
- apiVersion: apps/v1
  kind: ControllerRevision
  metadata:
    name: plain-1
    namespace: vault
- apiVersion: v1
  kind: Node
  metadata:
    name: a
- apiVersion: v1
  kind: PersistentVolume
  metadata:
    name: share
  spec:
    csi:
      driver: smb
- apiVersion: v1
  kind: Pod
  metadata:
    name: web
    namespace: vault
  spec:
    containers:
    - image: cassandra:4
      name: cassandra
    volumes:
    - name: share
    - name: code
  status:
    containerStatuses:
    - name: cassandra
      state:
        waiting:
          reason: CrashLoopBackOff
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: web
    namespace: vault
  spec: {}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    labels:
      dc-rack: dc1-r1
    name: db-dc1-r1
    namespace: vault
    ownerReferences:
    - apiVersion: db.orange.com/v2
      controller: true
      kind: CassandraCluster
      name: db
      uid: uid-db
    uid: uid-r1
  spec:
    template:
      metadata:
        annotations:
          banzaicloud.com/last-applied: redacted-60f3be451ad38ede4af9b385
          kubectl.kubernetes.io/last-applied-configuration: redacted-373db67387f1eee61d9c3940
          name: redacted-60f3be451ad38ede4af9b385
      spec:
        containers:
        - args:
          - redacted-4a74e5a87543d911ed967bdc
          command:
          - redacted-71757fe3fa9e2089b73e404a
          - redacted-95c1c945c9f604874bca7f44
          - redacted-5909891d90865d52886c1d12
          env:
          - name: TOKEN
            value: redacted-60f3be451ad38ede4af9b385
          image: cassandra:4
          lifecycle:
            preStop:
              exec:
                command:
                - redacted-15d976ccb0da0ee9aa12cfa1
                - redacted-64cd04885343f336681b5554
                - redacted-60f3be451ad38ede4af9b385
          name: cassandra
          readinessProbe:
            httpGet:
              httpHeaders:
              - name: Authorization
                value: redacted-60f3be451ad38ede4af9b385
              path: redacted-3c0ddeda5c72f0d47755a12e
              port: 80
        initContainers:
        - env:
          - name: CONFIG_FILE_DATA
            value: redacted-af375bd6757a88ee985959e5
          name: config-builder
        volumes:
        - csi:
            driver: redacted-07e3d1226cb3be5e1d367aad
            volumeAttributes:
              password: redacted-60f3be451ad38ede4af9b385
              resources: redacted-60f3be451ad38ede4af9b385
          name: share
        - gitRepo:
            repository: redacted-9e104c0a350dc62938d6d07d
          name: code
    volumeClaimTemplates:
    - metadata:
        annotations: {}
        name: data
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    labels:
      dc-rack: dc1-r2
    name: db-dc1-r2
    namespace: vault
    ownerReferences:
    - apiVersion: db.orange.com/v2
      controller: true
      kind: CassandraCluster
      name: db
      uid: uid-db
    uid: uid-r2
  spec:
    template:
      metadata:
        annotations:
          banzaicloud.com/last-applied: redacted-60f3be451ad38ede4af9b385
          kubectl.kubernetes.io/last-applied-configuration: redacted-373db67387f1eee61d9c3940
          name: redacted-60f3be451ad38ede4af9b385
      spec:
        containers:
        - args:
          - redacted-4a74e5a87543d911ed967bdc
          command:
          - redacted-71757fe3fa9e2089b73e404a
          - redacted-95c1c945c9f604874bca7f44
          - redacted-5909891d90865d52886c1d12
          env:
          - name: TOKEN
            value: redacted-d7557ae59dd2be9ebd9f6bc0
          image: cassandra:4
          lifecycle:
            preStop:
              exec:
                command:
                - redacted-15d976ccb0da0ee9aa12cfa1
                - redacted-64cd04885343f336681b5554
                - redacted-60f3be451ad38ede4af9b385
          name: cassandra
          readinessProbe:
            httpGet:
              httpHeaders:
              - name: Authorization
                value: redacted-60f3be451ad38ede4af9b385
              path: redacted-3c0ddeda5c72f0d47755a12e
              port: 80
        initContainers:
        - env:
          - name: CONFIG_FILE_DATA
            value: redacted-af375bd6757a88ee985959e5
          name: config-builder
        volumes:
        - csi:
            driver: redacted-07e3d1226cb3be5e1d367aad
            volumeAttributes:
              password: redacted-60f3be451ad38ede4af9b385
              resources: redacted-60f3be451ad38ede4af9b385
          name: share
        - gitRepo:
            repository: redacted-9e104c0a350dc62938d6d07d
          name: code
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: malformed
    namespace: vault
  spec:
    template: ""
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: plain
    namespace: vault
  spec:
    template:
      metadata: {}
      spec:
        containers:
        - image: cassandra:4
          name: cassandra
        volumes:
        - name: share
        - name: code
- apiVersion: zookeeper.pravega.io/v1beta1
  kind: ZookeeperCluster
  metadata:
    name: zk
    namespace: vault
  spec: {}
kind: List
