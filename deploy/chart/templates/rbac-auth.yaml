{{- define "holdpoint.rules.auth" -}}
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
{{- end }}

{{- if and .Values.rbac.create .Values.web.kubernetesAuth }}
{{- include "holdpoint.grant" (dict "root" . "suffix" "auth" "rules" (list "holdpoint.rules.auth")) }}
---
# Bind this to whoever may see the findings.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "holdpoint.grant.metadata" (dict "root" . "suffix" "viewer") | nindent 2 }}
rules:
  - apiGroups: [holdpoint.io]
    resources: [reports]
    verbs: [get]
  - nonResourceURLs: [/metrics]
    verbs: [get]
{{- end }}
