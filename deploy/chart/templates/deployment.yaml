{{- define "holdpoint.probe" -}}
{{- if .root.Values.web.configSecret -}}
# A web configuration may demand credentials on every path.
tcpSocket: {port: web}
{{- else -}}
httpGet: {path: {{ .path }}, port: web, scheme: {{ if include "holdpoint.tlsSecret" .root }}HTTPS{{ else }}HTTP{{ end }}}
{{- end }}
timeoutSeconds: 5
{{- end }}

{{- $v := .Values }}
{{- $repository := required "set image.repository: build an image with `make image` and push it to your registry" $v.image.repository }}
{{- $volumes := list }}
{{- $tlsSecret := include "holdpoint.tlsSecret" . }}
{{- if or $v.config ($v.prometheus).httpConfig $tlsSecret }}
{{- $volumes = append $volumes (dict "name" "config" "configMap" (dict "name" (printf "%s-config" (include "holdpoint.name" .)))) }}
{{- end }}
{{- range $name, $secret := dict "tls" $tlsSecret "web" $v.web.configSecret "guard" (include "holdpoint.guardSecret" .) }}
{{- if $secret }}{{ $volumes = append $volumes (dict "name" $name "secret" (dict "secretName" $secret)) }}{{ end }}
{{- end }}
{{- $mounts := list }}
{{- range $volumes }}
{{- $mounts = append $mounts (dict "name" .name "mountPath" (printf "/etc/holdpoint/%s" .name) "readOnly" true) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "holdpoint.metadata" (dict "root" .) | nindent 2 }}
  {{- if include "holdpoint.guards" . }}
  annotations:
    # This tells the next upgrade that these pods answer at whichever path their webhook names.
    holdpoint.io/guard-path: any
  {{- end }}
spec:
  replicas: {{ $v.replicas }}
  selector:
    matchLabels:
      {{- include "holdpoint.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "holdpoint.selector" . | nindent 8 }}
        {{- with $v.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with $v.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "holdpoint.serviceAccount" . | quote }}
      enableServiceLinks: false
      # No user or group: the image has one, and OpenShift assigns its own.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      # Unlike anti-affinity, this still schedules on a cluster of one node.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "holdpoint.selector" . | nindent 14 }}
      containers:
        - name: holdpoint
          {{- if $v.image.digest }}
          image: {{ printf "%s@%s" $repository $v.image.digest | quote }}
          {{- else }}
          image: {{ printf "%s:%s" $repository ($v.image.tag | default .Chart.AppVersion) | quote }}
          {{- end }}
          imagePullPolicy: {{ $v.image.pullPolicy }}
          args:
            {{- include "holdpoint.args" . | nindent 12 }}
          {{- with $v.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: web, containerPort: 9762}
            {{- if include "holdpoint.guards" . }}
            - {name: guard, containerPort: {{ $v.guard.port }}}
            {{- end }}
          livenessProbe:
            {{- include "holdpoint.probe" (dict "root" . "path" "/-/healthy") | nindent 12 }}
          readinessProbe:
            {{- include "holdpoint.probe" (dict "root" . "path" "/-/ready") | nindent 12 }}
          resources: {{- toYaml $v.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          {{- with concat $mounts $v.extraVolumeMounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with concat $volumes $v.extraVolumes }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $v.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $v $field }}{{ dict $field . | toYaml | nindent 6 }}{{ end }}
      {{- end }}
