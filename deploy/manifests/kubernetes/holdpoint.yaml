# Code generated from the chart by "make generate". DO NOT EDIT.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "holdpoint"
  namespace: "holdpoint"
  labels:
    app.kubernetes.io/name: holdpoint
    app.kubernetes.io/instance: "holdpoint"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: holdpoint-workloads
  labels:
    app.kubernetes.io/name: holdpoint
    app.kubernetes.io/instance: "holdpoint"
rules:
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims, services]
    verbs: [list, watch]
  - apiGroups: [acid.zalan.do]
    resources: [postgresqls]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [statefulsets, replicasets, controllerrevisions]
    verbs: [list, watch]
  - apiGroups: [cassandra.datastax.com]
    resources: [cassandradatacenters]
    verbs: [list, watch]
  - apiGroups: [ceph.rook.io]
    resources: [cephclusters]
    verbs: [list, watch]
  - apiGroups: [cluster.redpanda.com]
    resources: [redpandas]
    verbs: [list, watch]
  - apiGroups: [control.k8ssandra.io]
    resources: [cassandratasks]
    verbs: [list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch]
  - apiGroups: [core.strimzi.io]
    resources: [strimzipodsets]
    verbs: [list, watch]
  - apiGroups: [db.orange.com]
    resources: [cassandraclusters]
    verbs: [list, watch]
  - apiGroups: [elasticsearch.k8s.elastic.co]
    resources: [elasticsearches]
    verbs: [list, watch]
  - apiGroups: [k8s.mariadb.com]
    resources: [mariadbs]
    verbs: [list, watch]
  - apiGroups: [k8ssandra.io]
    resources: [k8ssandraclusters]
    verbs: [list, watch]
  - apiGroups: [kafka.strimzi.io]
    resources: [kafkas]
    verbs: [list, watch]
  - apiGroups: [kubevirt.io]
    resources: [virtualmachineinstances, kubevirts]
    verbs: [list, watch]
  - apiGroups: [longhorn.io]
    resources: [replicas, settings]
    verbs: [list, watch]
  - apiGroups: [minio.min.io]
    resources: [tenants]
    verbs: [list, watch]
  - apiGroups: [mongodb.com]
    resources: [mongodb]
    verbs: [list, watch]
  - apiGroups: [mongodbcommunity.mongodb.com]
    resources: [mongodbcommunity]
    verbs: [list, watch]
  - apiGroups: [monitoring.coreos.com]
    resources: [prometheusagents, alertmanagers, thanosrulers, prometheuses]
    verbs: [list, watch]
  - apiGroups: [opensearch.opster.io]
    resources: [opensearchclusters]
    verbs: [list, watch]
  - apiGroups: [opensearch.org]
    resources: [opensearchclusters]
    verbs: [list, watch]
  - apiGroups: [pingcap.com]
    resources: [tidbclusters]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [postgres-operator.crunchydata.com]
    resources: [postgresclusters]
    verbs: [list, watch]
  - apiGroups: [postgresql.cnpg.io]
    resources: [clusters]
    verbs: [list, watch]
  - apiGroups: [psmdb.percona.com]
    resources: [perconaservermongodbs]
    verbs: [list, watch]
  - apiGroups: [pxc.percona.com]
    resources: [perconaxtradbclusters]
    verbs: [list, watch]
  - apiGroups: [rabbitmq.com]
    resources: [rabbitmqclusters]
    verbs: [list, watch]
  - apiGroups: [rollout-operator.grafana.com]
    resources: [zoneawarepoddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [scylla.scylladb.com]
    resources: [scyllaclusters]
    verbs: [list, watch]
  - apiGroups: [zookeeper.pravega.io]
    resources: [zookeeperclusters]
    verbs: [list, watch]
  # For the imageconfig check. RBAC cannot select by label.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: holdpoint-platform
  labels:
    app.kubernetes.io/name: holdpoint
    app.kubernetes.io/instance: "holdpoint"
rules:
  - apiGroups: [""]
    resources: [persistentvolumes, nodes, namespaces]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    verbs: [list, watch]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch]
  - apiGroups: [apiserver.openshift.io]
    resources: [apirequestcounts]
    verbs: [list, watch]
  - apiGroups: [config.openshift.io]
    resources: [infrastructures, clusterversions]
    verbs: [list, watch]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigpools]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes]
    verbs: [list, watch]
  # The API server's own count of the requests to deprecated APIs.
  - nonResourceURLs: [/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: holdpoint-workloads
  labels:
    app.kubernetes.io/name: holdpoint
    app.kubernetes.io/instance: "holdpoint"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: holdpoint-workloads}
subjects:
  - {kind: ServiceAccount, name: "holdpoint", namespace: "holdpoint"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: holdpoint-platform
  labels:
    app.kubernetes.io/name: holdpoint
    app.kubernetes.io/instance: "holdpoint"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: holdpoint-platform}
subjects:
  - {kind: ServiceAccount, name: "holdpoint", namespace: "holdpoint"}
---
apiVersion: v1
kind: Service
metadata:
  name: holdpoint
  namespace: "holdpoint"
  labels:
    app.kubernetes.io/name: holdpoint
    app.kubernetes.io/instance: "holdpoint"
spec:
  selector:
    app.kubernetes.io/name: holdpoint
    app.kubernetes.io/instance: "holdpoint"
  ports:
    - {name: web, port: 9762, targetPort: web}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: holdpoint
  namespace: "holdpoint"
  labels:
    app.kubernetes.io/name: holdpoint
    app.kubernetes.io/instance: "holdpoint"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: holdpoint
      app.kubernetes.io/instance: "holdpoint"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: holdpoint
        app.kubernetes.io/instance: "holdpoint"
    spec:
      serviceAccountName: "holdpoint"
      enableServiceLinks: false
      # No user or group: the image has one, and OpenShift assigns its own.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      # Unlike anti-affinity, this still schedules on a cluster of one node.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: holdpoint
              app.kubernetes.io/instance: "holdpoint"
      containers:
        - name: holdpoint
          image: "localhost/holdpoint:0.0.0-dev"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --web.listen-address=:9762
            - --web.shutdown-delay=10s
          ports:
            - {name: web, containerPort: 9762}
          livenessProbe:
            httpGet: {path: /-/healthy, port: web, scheme: HTTP}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /-/ready, port: web, scheme: HTTP}
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
