{{- /* User-workload monitoring refuses a ServiceMonitor that reads Prometheus's own token file. */}}
{{- if and .Values.web.kubernetesAuth .Values.monitoring.serviceMonitor.enabled }}
{{- $name := printf "%s-scraper" (include "holdpoint.name" .) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "holdpoint.metadata" (dict "root" . "suffix" "-scraper") | nindent 2 }}
automountServiceAccountToken: false
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "holdpoint.grant.metadata" (dict "root" . "suffix" "scraper") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "holdpoint.name" . }}-viewer}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  {{- include "holdpoint.metadata" (dict "root" . "suffix" "-scraper") | nindent 2 }}
  annotations:
    kubernetes.io/service-account.name: {{ $name }}
{{- end }}
