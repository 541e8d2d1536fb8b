{{- if and (.Values.podDisruptionBudget).enabled (gt (int .Values.replicas) 1) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "holdpoint.metadata" (dict "root" .) | nindent 2 }}
spec:
  maxUnavailable: 1
  # A pod that is broken already may always go.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "holdpoint.selector" . | nindent 6 }}
{{- end }}
