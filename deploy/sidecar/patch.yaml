# Adds Holdpoint to an operator's Deployment, to watch the operator's namespace:
#   kubectl -n NAMESPACE patch deployment OPERATOR --type json --patch-file patch.yaml
# It comes last, so that the operator stays the pod's default container, and has
# no readiness probe, so that a slow start keeps no traffic from the operator's webhooks.
- op: add
  path: /spec/template/spec/containers/-
  value:
    name: holdpoint
    # No image is published. Name the one that you built and pushed.
    image: localhost/holdpoint:0.0.0-dev
    args:
      - serve
      - --web.listen-address=:9762
      - --namespace=$(POD_NAMESPACE)
    env:
      - name: POD_NAMESPACE
        valueFrom:
          fieldRef: {fieldPath: metadata.namespace}
    ports:
      - {name: holdpoint, containerPort: 9762}
    livenessProbe:
      httpGet: {path: /-/healthy, port: holdpoint}
      timeoutSeconds: 5
    resources:
      requests: {cpu: 10m, memory: 64Mi}
    securityContext:
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      readOnlyRootFilesystem: true
      runAsNonRoot: true
      seccompProfile: {type: RuntimeDefault}
    terminationMessagePolicy: FallbackToLogsOnError
