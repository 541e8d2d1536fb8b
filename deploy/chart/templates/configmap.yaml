{{- if or .Values.config (.Values.prometheus).httpConfig (include "holdpoint.tlsSecret" .) }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "holdpoint.metadata" (dict "root" . "suffix" "-config") | nindent 2 }}
data:
  {{- with .Values.config }}
  config.yaml: | {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with (.Values.prometheus).httpConfig }}
  prometheus.yaml: | {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if include "holdpoint.tlsSecret" . }}
  web.yaml: |
    tls_server_config:
      cert_file: ../tls/tls.crt
      key_file: ../tls/tls.key
  {{- end }}
{{- end }}
{{- if .Values.web.tls.serviceCA }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "holdpoint.metadata" (dict "root" . "suffix" "-ca") | nindent 2 }}
  annotations:
    service.beta.openshift.io/inject-cabundle: "true"
{{- end }}
