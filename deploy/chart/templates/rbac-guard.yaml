{{- define "holdpoint.rules.reservations" -}}
# A Lease is named after its workload, so RBAC cannot limit these by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, list, create, update, delete]
{{- end }}

{{- define "holdpoint.rules.probe" -}}
# No such pod exists. A dry run of its eviction shows that the guard is called.
- apiGroups: [""]
  resources: [pods/eviction]
  resourceNames: [holdpoint-guard-probe]
  verbs: [create]
{{- end }}

{{- if and .Values.rbac.create (include "holdpoint.guards" .) }}
{{- include "holdpoint.grant" (dict "root" . "suffix" "reservations" "namespace" .Release.Namespace "rules" (list "holdpoint.rules.reservations")) }}
{{- $rules := list "holdpoint.rules.probe" "holdpoint.rules.events" }}
{{- range .Values.namespaces }}
{{- include "holdpoint.grant" (dict "root" $ "suffix" "guard" "namespace" . "rules" $rules) }}
{{- else }}
{{- include "holdpoint.grant" (dict "root" . "suffix" "guard" "rules" $rules) }}
{{- end }}
{{- end }}
