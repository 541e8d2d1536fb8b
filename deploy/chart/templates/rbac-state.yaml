{{- /* Holdpoint creates the state and the waivers itself, so that no upgrade, rollback or sync resets them. */}}
{{- define "holdpoint.rules.state" -}}
{{- $name := include "holdpoint.name" . -}}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ $name }}]
  verbs: [get, list, watch, create, patch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ $name }}-waivers]
  verbs: [get, list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ $name }}]
  verbs: [get, update]
# Leader election creates its Lease in a way that RBAC cannot limit by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
{{- end }}

{{- if and .Values.rbac.create (include "holdpoint.stateful" .) }}
{{- include "holdpoint.grant" (dict "root" . "suffix" "state" "namespace" .Release.Namespace "rules" (list "holdpoint.rules.state")) }}
{{- end }}
