{{- /* If parallel drains took both replicas, the guard would be gone just when it is needed. */}}
{{- $enforces := and (include "holdpoint.guards" .) (eq .Values.guard.mode "enforce") }}
{{- if and (or (.Values.podDisruptionBudget).enabled $enforces) (gt (int .Values.replicas) 1) }}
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
