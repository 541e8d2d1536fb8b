{{- define "holdpoint.args" -}}
{{- $v := .Values -}}
- serve
- --web.listen-address=:9762
- --web.shutdown-delay=10s
{{- range $v.namespaces }}
- --namespace={{ . }}
{{- end }}
{{- if not $v.readImageConfig }}
- --no-collector.imageconfig
{{- end }}
{{- if $v.config }}
- --config.file=/etc/holdpoint/config/config.yaml
{{- end }}
{{- with ($v.prometheus).url }}
- {{ printf "--prometheus.url=%s" . | quote }}
{{- end }}
{{- if ($v.prometheus).httpConfig }}
- --prometheus.http-config-file=/etc/holdpoint/config/prometheus.yaml
{{- end }}
{{- if $v.web.configSecret }}
- --web.config.file=/etc/holdpoint/web/web.yaml
{{- else if include "holdpoint.tlsSecret" . }}
- --web.config.file=/etc/holdpoint/config/web.yaml
{{- end }}
{{- with $v.web.externalURL }}
- --web.external-url={{ . }}
{{- end }}
{{- if $v.web.public }}
- --web.public
{{- end }}
{{- if $v.web.kubernetesAuth }}
- --web.kubernetes-auth
{{- end }}
{{- if include "holdpoint.stateful" . }}
- --state.configmap={{ .Release.Namespace }}/{{ include "holdpoint.name" . }}
- --leader-elect
{{- end }}
{{- with $v.gate.namespaces }}
- {{ printf "--gate.namespaces=%s" (join "," .) | quote }}
{{- end }}
{{- if not $v.gate.failClosed }}
- --no-gate.fail-closed
{{- end }}
{{- if $v.gate.clusterOperator.enabled }}
- --gate.cluster-operator={{ $v.gate.clusterOperator.name }}
- --gate.owner-cluster-role={{ include "holdpoint.name" . }}-{{ include "holdpoint.gateSuffix" . }}
{{- end }}
{{- if $v.rebalancer.enabled }}
- --rebalance.namespaces={{ join "," $v.rebalancer.namespaces }}
{{- if $v.rebalancer.openshiftAnnotation }}
- --rebalance.openshift-annotation
{{- end }}
{{- end }}
{{- if include "holdpoint.guards" . }}
- --guard.mode={{ $v.guard.mode }}
- --guard.tls-cert-file=/etc/holdpoint/guard/tls.crt
- --guard.tls-key-file=/etc/holdpoint/guard/tls.key
{{- if ne (int $v.guard.port) 10250 }}
- --guard.listen-address=:{{ $v.guard.port }}
{{- end }}
{{- range $v.guard.exemptUsers }}
- {{ printf "--guard.exempt-user=%s" . | quote }}
{{- end }}
{{- end }}
{{- range $v.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end -}}
