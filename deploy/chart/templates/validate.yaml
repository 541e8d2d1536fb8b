{{- $v := .Values }}
{{- if and $v.gate.clusterOperator.enabled (not $v.gate.namespaces) }}
{{- fail "set gate.namespaces: it decides which tenants can hold the cluster's upgrade ([\"*\"] means all)" }}
{{- end }}
{{- if and $v.rebalancer.enabled (not $v.rebalancer.namespaces) }}
{{- fail "set rebalancer.namespaces to where it may evict pods and delete claims" }}
{{- end }}
{{- if and $v.rebalancer.enabled $v.namespaces }}
{{- fail "the rebalancer must see every pod to know which nodes have room: leave namespaces empty" }}
{{- end }}
{{- if gt (list $v.web.tls.secretName $v.web.tls.serviceCA $v.web.configSecret | compact | len) 1 }}
{{- fail "set only one of web.tls.secretName, web.tls.serviceCA and web.configSecret" }}
{{- end }}
{{- if and $v.web.kubernetesAuth (not (or (include "holdpoint.tlsSecret" .) $v.web.configSecret)) }}
{{- fail "web.kubernetesAuth would have callers send their tokens in the clear: set web.tls or web.configSecret" }}
{{- end }}
{{- if include "holdpoint.guards" . }}
{{- $tls := $v.guard.tls }}
{{- if ne (list $tls.certManager $tls.serviceCA $tls.secretName | compact | len) 1 }}
{{- fail "the guard needs a certificate: set one of guard.tls.certManager, guard.tls.serviceCA and guard.tls.secretName" }}
{{- end }}
{{- if and $tls.secretName (not $tls.caBundle) }}
{{- fail "guard.tls.secretName needs guard.tls.caBundle, so that the API server trusts it: --set-file guard.tls.caBundle=ca.crt" }}
{{- end }}
{{- end }}
{{- if and (or ($v.config).queries ($v.prometheus).httpConfig) (not ($v.prometheus).url) }}
{{- fail "set prometheus.url: config.queries and prometheus.httpConfig need a Prometheus to ask" }}
{{- end }}
