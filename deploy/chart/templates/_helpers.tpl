{{- define "holdpoint.name" -}}
{{- $name := contains "holdpoint" .Release.Name | ternary .Release.Name (printf "%s-holdpoint" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{- define "holdpoint.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "holdpoint.name" .) -}}
{{- end -}}

{{- define "holdpoint.selector" -}}
app.kubernetes.io/name: holdpoint
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* The metadata of an object in the release's namespace. Takes root, and optionally suffix. */}}
{{- define "holdpoint.metadata" -}}
name: {{ include "holdpoint.name" .root }}{{ .suffix }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "holdpoint.selector" .root | nindent 2 }}
  {{- with .labels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end -}}

{{/* Not empty if Holdpoint keeps state, and so needs a leader. */}}
{{- define "holdpoint.stateful" -}}
{{- if or .Values.state.enabled .Values.gate.clusterOperator.enabled .Values.rebalancer.enabled (include "holdpoint.guards" .) }}true{{ end -}}
{{- end -}}

{{/* The gate's ClusterRole bears the ClusterOperator's name, so that a renaming removes the old one. */}}
{{- define "holdpoint.gateSuffix" -}}
gate-{{ .Values.gate.clusterOperator.name }}
{{- end -}}

{{/* The Secret with the serving certificate; empty without TLS. */}}
{{- define "holdpoint.tlsSecret" -}}
{{- .Values.web.tls.serviceCA | ternary (printf "%s-tls" (include "holdpoint.name" .)) .Values.web.tls.secretName -}}
{{- end -}}

{{/* Not empty if the guard is on. YAML reads a bare off as false, and an older release's values have no guard. */}}
{{- define "holdpoint.guards" -}}
{{- if has (.Values.guard).mode (list "audit" "enforce") }}true{{ end -}}
{{- end -}}

{{/* The Secret with the guard's certificate; empty while it is off. */}}
{{- define "holdpoint.guardSecret" -}}
{{- if include "holdpoint.guards" . }}{{ .Values.guard.tls.secretName | default (printf "%s-guard-tls" (include "holdpoint.name" .)) }}{{ end -}}
{{- end -}}
