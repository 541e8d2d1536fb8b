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

{{/*
The path at which the API server calls the guard. Only who knows it is answered.
An older release's pods answer at /evictions alone, so that stays until they have been replaced.
*/}}
{{- define "holdpoint.guardPath" -}}
{{- $name := include "holdpoint.name" . }}
{{- $configurations := lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "" }}
{{- $installed := "" }}
{{- range $configurations.items }}
{{- if eq .metadata.name (printf "%s-guard" $name) }}{{ $installed = ((first .webhooks).clientConfig.service).path | default "" }}{{ end }}
{{- end }}
{{- $podsTakeAnyPath := lookup "apps/v1" "Deployment" .Release.Namespace $name | dig "metadata" "annotations" "holdpoint.io/guard-path" "" }}
{{- if and (eq $installed "/evictions") (not $podsTakeAnyPath) }}/evictions
{{- else if .Values.guard.token }}/evictions/{{ .Values.guard.token }}
{{- else if hasPrefix "/evictions/" $installed }}{{ $installed }}
{{- else if $configurations }}/evictions/{{ randBytes 32 | sha256sum | trunc 40 }}
{{- else }}/evictions/{{ list .Release.Namespace $name .Values.guard.tls | toJson | sha256sum | trunc 40 }}
{{- end }}
{{- end -}}
