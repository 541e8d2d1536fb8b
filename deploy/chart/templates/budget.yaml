{{- if gt (int .Values.replicas) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "holdpoint.metadata" (dict "root" .) | nindent 2 }}
spec:
  maxUnavailable: 1
  # A broken Holdpoint must not be what hangs a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "holdpoint.selector" . | nindent 6 }}
{{- end }}
