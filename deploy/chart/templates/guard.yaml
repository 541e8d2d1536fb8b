{{- if include "holdpoint.guards" . }}
{{- $guard := .Values.guard }}
{{- $name := printf "%s-guard" (include "holdpoint.name" .) }}
apiVersion: v1
kind: Service
metadata:
  {{- include "holdpoint.metadata" (dict "root" . "suffix" "-guard") | nindent 2 }}
  {{- if $guard.tls.serviceCA }}
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: {{ include "holdpoint.guardSecret" . }}
  {{- end }}
spec:
  selector:
    {{- include "holdpoint.selector" . | nindent 4 }}
  ports:
    - {name: guard, port: 443, targetPort: guard}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels:
    {{- include "holdpoint.selector" . | nindent 4 }}
    # This tells the checks and `holdpoint cleanup` what the webhook is.
    holdpoint.io/guard: {{ $guard.mode }}
  {{- if $guard.tls.serviceCA }}
  annotations:
    service.beta.openshift.io/inject-cabundle: "true"
  {{- else if $guard.tls.certManager }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  - name: guard.holdpoint.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    # An audit must refuse nothing, even while Holdpoint is down.
    failurePolicy: {{ eq $guard.mode "enforce" | ternary $guard.failurePolicy "Ignore" }}
    clientConfig:
      service: {namespace: {{ .Release.Namespace | quote }}, name: {{ $name }}, port: 443, path: {{ include "holdpoint.guardPath" . }}}
      {{- with $guard.tls.caBundle }}
      caBundle: {{ b64enc . }}
      {{- end }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction], scope: Namespaced}
    namespaceSelector:
      {{- $selector := $guard.namespaceSelector | default (dict "matchLabels" (dict "holdpoint.io/guard" "enabled")) }}
      {{- with $selector.matchLabels }}
      matchLabels: {{- toYaml . | nindent 8 }}
      {{- end }}
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: {{ list .Release.Namespace "kube-system" "kube-public" "kube-node-lease" | uniq | toJson }}
        {{- with .Values.namespaces }}
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
        {{- end }}
        {{- with $selector.matchExpressions }}{{ toYaml . | nindent 8 }}{{ end }}
    # The guard makes these exceptions too. Here they also hold while it is down.
    matchConditions:
      - name: not-the-system
        expression: '!request.namespace.startsWith("kube-") && !request.namespace.startsWith("openshift-")'
      {{- with $guard.exemptUsers }}
      - name: not-exempt
        expression: {{ printf "!(request.userInfo.username in %s)" (toJson .) | quote }}
      {{- end }}
{{- if $guard.tls.certManager }}
{{- if not $guard.tls.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "holdpoint.metadata" (dict "root" . "suffix" "-guard") | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "holdpoint.metadata" (dict "root" . "suffix" "-guard") | nindent 2 }}
spec:
  secretName: {{ include "holdpoint.guardSecret" . }}
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  {{- if not $guard.tls.issuerRef }}
  # A self-signed certificate is its own authority, so the API server refuses the
  # old one from each renewal until the kubelet has delivered the new.
  duration: 43800h
  {{- end }}
  issuerRef: {{ $guard.tls.issuerRef | default (dict "kind" "Issuer" "name" $name) | toJson }}
{{- end }}
{{- end }}
