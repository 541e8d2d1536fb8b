{{- define "holdpoint.rules.workloads" -}}
{{ include "holdpoint.reads.namespaced" . }}
{{- if .Values.readImageConfig }}
{{ include "holdpoint.reads.configMaps" . }}
{{- end }}
{{- range .Values.rbac.owners }}
{{- $name := splitn "." 2 . }}
- apiGroups: [{{ quote $name._1 }}]
  resources: [{{ quote $name._0 }}]
  verbs: [list, watch]
{{- end }}
{{- range (.Values.config | default dict).systems }}
{{- range prepend (.relatedResources | default list) .resource | compact }}
- apiGroups: [{{ quote .group }}]
  resources: [{{ quote .plural }}]
  verbs: [list, watch]
{{- end }}
{{- end }}
{{- end }}

{{- if .Values.rbac.create }}
{{- range .Values.namespaces }}
{{- include "holdpoint.grant" (dict "root" $ "suffix" "workloads" "namespace" . "rules" (list "holdpoint.rules.workloads")) }}
{{- else }}
{{- include "holdpoint.grant" (dict "root" . "suffix" "workloads" "rules" (list "holdpoint.rules.workloads")) }}
{{- end }}
{{- include "holdpoint.grant" (dict "root" . "suffix" "platform" "rules" (list "holdpoint.reads.clusterWide")) }}
{{- end }}
