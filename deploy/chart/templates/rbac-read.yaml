{{- define "holdpoint.rules.workloads" -}}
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
{{- if .Values.readImageConfig }}
# For cass-operator's ImageConfig. RBAC cannot select by label.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
{{- end }}
{{- end }}

{{- define "holdpoint.rules.platform" -}}
- apiGroups: [""]
  resources: [nodes, persistentvolumes]
  verbs: [list, watch]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [list, watch]
- apiGroups: [config.openshift.io]
  resources: [infrastructures, clusterversions]
  verbs: [list, watch]
{{- end }}

{{- if .Values.rbac.create }}
{{- range .Values.namespaces }}
{{- include "holdpoint.grant" (dict "root" $ "suffix" "workloads" "namespace" . "rules" (list "holdpoint.rules.workloads")) }}
{{- else }}
{{- include "holdpoint.grant" (dict "root" . "suffix" "workloads" "rules" (list "holdpoint.rules.workloads")) }}
{{- end }}
{{- include "holdpoint.grant" (dict "root" . "suffix" "platform" "rules" (list "holdpoint.rules.platform")) }}
{{- end }}
