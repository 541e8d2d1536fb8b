apiVersion: v1
kind: Service
metadata:
  {{- include "holdpoint.metadata" (dict "root" .) | nindent 2 }}
  {{- if .Values.web.tls.serviceCA }}
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: {{ include "holdpoint.tlsSecret" . }}
  {{- end }}
spec:
  selector:
    {{- include "holdpoint.selector" . | nindent 4 }}
  ports:
    - {name: web, port: 9762, targetPort: web}
