# A pod has one identity, so bind this to the operator's own ServiceAccount:
#   kubectl -n NAMESPACE create rolebinding holdpoint --role holdpoint --serviceaccount NAMESPACE:ACCOUNT
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: holdpoint
rules:
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [statefulsets, replicasets, controllerrevisions]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [db.orange.com]
    resources: [cassandraclusters]
    verbs: [list, watch]
  - apiGroups: [cassandra.datastax.com]
    resources: [cassandradatacenters]
    verbs: [list, watch]
  - apiGroups: [control.k8ssandra.io]
    resources: [cassandratasks]
    verbs: [list, watch]
  - apiGroups: [zookeeper.pravega.io]
    resources: [zookeeperclusters]
    verbs: [list, watch]
  # For cass-operator's ImageConfig. RBAC cannot select by label.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
