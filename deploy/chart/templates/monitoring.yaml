{{- define "holdpoint.endpoint" -}}
{{- $name := include "holdpoint.name" . -}}
port: web
interval: 30s
{{- if include "holdpoint.tlsSecret" . }}
scheme: https
tlsConfig:
  serverName: {{ $name }}.{{ .Release.Namespace }}.svc
  ca:
    {{- if .Values.web.tls.serviceCA }}
    configMap: {name: {{ $name }}-ca, key: service-ca.crt}
    {{- else }}
    secret: {name: {{ .Values.web.tls.secretName | quote }}, key: ca.crt}
    {{- end }}
{{- end }}
{{- if .Values.web.kubernetesAuth }}
authorization:
  credentials: {name: {{ $name }}-scraper, key: token}
{{- end }}
{{- end }}

{{- $m := .Values.monitoring }}
{{- if $m.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "holdpoint.metadata" (dict "root" . "labels" $m.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "holdpoint.selector" . | nindent 6 }}
  endpoints:
    {{- mergeOverwrite (include "holdpoint.endpoint" . | fromYaml) $m.serviceMonitor.endpoint | list | toYaml | nindent 4 }}
{{- end }}

{{- if $m.prometheusRule.enabled }}
{{- $rules := .Files.Get "files/alerts.yaml" | replace "@NAMESPACE@" .Release.Namespace | replace "@DEPLOYMENT@" (include "holdpoint.name" .) }}
{{- with .Values.web.externalURL }}
{{- $rules = replace "@EXTERNAL_URL@" (trimSuffix "/" .) $rules }}
{{- else }}
{{- $rules = regexReplaceAllLiteral "\n *finding_url: .*" $rules "" }}
{{- end }}
{{- with $m.prometheusRule.runbookBaseURL }}
{{- $rules = regexReplaceAllLiteral "runbook_url: \"[^\"]*/" $rules (printf "runbook_url: \"%s/" (trimSuffix "/" .)) }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "holdpoint.metadata" (dict "root" . "labels" $m.labels) | nindent 2 }}
spec:
  {{- trim $rules | nindent 2 }}
{{- end }}

{{- if $m.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "holdpoint.metadata" (dict "root" . "suffix" "-dashboard" "labels" $m.dashboard.labels) | nindent 2 }}
data:
  holdpoint.json: | {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
