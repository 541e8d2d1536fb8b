{{- define "holdpoint.rules.fence" -}}
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, patch]
{{- end }}

{{- define "holdpoint.rules.move" -}}
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [patch, delete]
{{- end }}

{{- if and .Values.rbac.create .Values.rebalancer.enabled }}
{{- include "holdpoint.grant" (dict "root" . "suffix" "fence" "rules" (list "holdpoint.rules.fence")) }}
{{- range .Values.rebalancer.namespaces }}
{{- include "holdpoint.grant" (dict "root" $ "suffix" "move" "namespace" . "rules" (list "holdpoint.rules.move" "holdpoint.rules.events")) }}
{{- end }}
{{- end }}
