# Made-up objects with a password in each place where people put one. The racks
# differ only in the value of TOKEN, and in their seeds, which do not count.
apiVersion: v1
kind: List
items:
- apiVersion: db.orange.com/v2
  kind: CassandraCluster
  metadata:
    namespace: vault
    name: db
    uid: uid-db
    annotations: &annotations
      kubectl.kubernetes.io/last-applied-configuration: '{"password":"hunter2"}'
      banzaicloud.com/last-applied: hunter2
      name: hunter2
  spec:
    nodesPerRacks: 1
    config: {cassandra-yaml: {keystore_password: hunter2}}
    sidecarConfigs: [{name: backup, env: [{name: KEY, value: hunter2}]}]
    topology:
      dc:
      - name: dc1
        config: {password: hunter2}
        rack:
        - {name: r1, config: {hunter2: 31337313373133}}
        - {name: r2, config: {hunter2: 31337313373133}}
  status: {seedlist: [hunter2]}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db-dc1-r1, namespace: vault, uid: uid-r1, labels: {dc-rack: dc1-r1}, annotations: *annotations,
    ownerReferences: &owner [{apiVersion: db.orange.com/v2, kind: CassandraCluster, name: db, uid: uid-db, controller: true}]}
  spec:
    template:
      metadata: {annotations: *annotations}
      spec:
        initContainers:
        - {name: config-builder, env: [{name: CONFIG_FILE_DATA, value: '{"cluster-info":{"seeds":"a"},"password":"hunter2"}'}]}
        containers:
        - &container
          name: cassandra
          image: cassandra:4
          command: [sh, -c, login hunter2]
          args: [--password=hunter2]
          env: [{name: TOKEN, value: hunter2}]
          readinessProbe: {httpGet: {port: 80, path: "/?key=hunter2", httpHeaders: [{name: Authorization, value: hunter2}]}}
          lifecycle: {preStop: {exec: {command: [nodetool, -pw, hunter2]}}}
        volumes: &volumes
        - {name: share, csi: {driver: smb, volumeAttributes: {password: hunter2, resources: hunter2}}}
        - {name: code, gitRepo: {repository: "https://me:hunter2@example.com/code"}}
    volumeClaimTemplates: [{metadata: {name: data, annotations: *annotations}}]
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db-dc1-r2, namespace: vault, uid: uid-r2, labels: {dc-rack: dc1-r2}, ownerReferences: *owner}
  spec:
    template:
      metadata: {annotations: *annotations}
      spec:
        initContainers:
        - {name: config-builder, env: [{name: CONFIG_FILE_DATA, value: '{"password":"hunter2","cluster-info":{"seeds":"b"}}'}]}
        containers: [{<<: *container, env: [{name: TOKEN, value: hunter2-new}]}]
        volumes: *volumes
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: plain, namespace: vault, annotations: *annotations}
  spec: {template: &template {metadata: {annotations: *annotations}, spec: {containers: [*container], volumes: *volumes}}}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: malformed, namespace: vault}
  spec: {template: "password: hunter2"}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: web, namespace: vault}
  spec: {template: *template}
- apiVersion: apps/v1
  kind: ControllerRevision
  metadata: {name: plain-1, namespace: vault}
  data: {spec: {template: *template}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web
    namespace: vault
    annotations: *annotations
    managedFields: [{fieldsV1: {"f:hunter2": {}}}]
  spec: {containers: [*container], ephemeralContainers: [*container], volumes: *volumes}
  status:
    containerStatuses:
    - name: cassandra
      state: {waiting: {reason: CrashLoopBackOff, message: cannot run login hunter2}}
      lastState: {terminated: {message: bad password hunter2}}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: share}
  spec: {mountOptions: [password=hunter2], csi: {driver: smb, volumeHandle: hunter2, volumeAttributes: {password: hunter2}}}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: gluster}
  parameters: {restuserkey: hunter2}
  mountOptions: [password=hunter2]
- apiVersion: v1
  kind: Node
  metadata: {name: a, annotations: *annotations}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: cass-operator-manager-config, namespace: vault}
  data:
    image_config.yaml: |
      apiVersion: config.k8ssandra.io/v1beta1
      kind: ImageConfig
      # The mirror's login is admin:hunter2.
      imageRegistry: mirror.example.com
    other.yaml: "password: hunter2"
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: app, namespace: vault}
  data: {password: hunter2}
- apiVersion: v1
  kind: Secret
  metadata: {name: app, namespace: vault}
  stringData: {password: hunter2}
- apiVersion: cassandra.datastax.com/v1beta1
  kind: CassandraDatacenter
  metadata: {name: dc, namespace: vault, annotations: *annotations}
  spec: {size: 1, config: {cassandra-yaml: {keystore_password: hunter2}}, podTemplateSpec: *template}
- apiVersion: control.k8ssandra.io/v1alpha1
  kind: CassandraTask
  metadata: {name: task, namespace: vault}
  spec: {datacenter: {name: dc}, jobs: [{command: flush, args: {password: hunter2}}]}
- apiVersion: zookeeper.pravega.io/v1beta1
  kind: ZookeeperCluster
  metadata: {name: zk, namespace: vault}
  spec:
    config: {additionalConfig: {ssl.keyStore.password: hunter2}}
    pod: {env: [{name: KEY, value: hunter2}]}
