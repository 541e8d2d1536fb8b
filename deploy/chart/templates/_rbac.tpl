{{/*
A role and its binding to Holdpoint's account. Takes root, suffix, rules (the
names of templates) and, for a Role rather than a ClusterRole, namespace.
*/}}
{{- define "holdpoint.grant" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" -}}
{{- $name := printf "%s-%s" (include "holdpoint.name" .root) .suffix }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- include "holdpoint.grant.metadata" . | nindent 2 }}
rules:
  {{- range .rules }}{{ include . $.root | nindent 2 }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- include "holdpoint.grant.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "holdpoint.serviceAccount" .root | quote }}, namespace: {{ .root.Release.Namespace | quote }}}
{{- end -}}

{{- define "holdpoint.grant.metadata" -}}
name: {{ include "holdpoint.name" .root }}-{{ .suffix }}
{{- with .namespace }}
namespace: {{ . | quote }}
{{- end }}
labels:
  {{- include "holdpoint.selector" .root | nindent 2 }}
{{- end -}}
