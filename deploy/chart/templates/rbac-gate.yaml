{{- /* This ClusterRole owns the ClusterOperator: when it goes, nothing is left to hold an upgrade. */}}
{{- define "holdpoint.rules.gate" -}}
- apiGroups: [config.openshift.io]
  resources: [clusteroperators]
  resourceNames: [{{ .Values.gate.clusterOperator.name | quote }}]
  verbs: [get, list, watch, create, patch]
- apiGroups: [config.openshift.io]
  resources: [clusteroperators/status]
  resourceNames: [{{ .Values.gate.clusterOperator.name | quote }}]
  verbs: [update]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [{{ include "holdpoint.name" . }}-{{ include "holdpoint.gateSuffix" . }}]
  verbs: [get]
{{- end }}

{{- define "holdpoint.rules.events" -}}
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
{{- end }}

{{- if and .Values.rbac.create .Values.gate.clusterOperator.enabled }}
{{- include "holdpoint.grant" (dict "root" . "suffix" (include "holdpoint.gateSuffix" .) "rules" (list "holdpoint.rules.gate")) }}
{{- /* Events about a cluster-scoped object go to the default namespace. */}}
{{- include "holdpoint.grant" (dict "root" . "suffix" "events" "namespace" "default" "rules" (list "holdpoint.rules.events")) }}
{{- end }}
