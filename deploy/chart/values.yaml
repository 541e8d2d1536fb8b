# With these defaults Holdpoint reads the whole cluster and writes nothing.

image:
  # Required. No image is published: build one with `make image` and push it.
  repository: ""
  # Defaults to the chart's appVersion.
  tag: ""
  # Wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Every replica serves. Only the holder of the Lease writes.
replicas: 2

podDisruptionBudget:
  # Keep one replica running through parallel drains. It is off because a drain then hangs if a new
  # Holdpoint pod cannot start, or has no other node to go to. A guard that enforces switches it on.
  enabled: false

# The namespaces to read. Empty means all.
namespaces: []

# The imageconfig check reads cass-operator's ConfigMap, and the drain check whether
# Vault's has a seal. That takes the right to
# list all ConfigMaps. Without that operator, turn off both.
readImageConfig: true

# The content of the configuration file. Changes need no restart, and take a minute or more to arrive.
# The roles also grant the resources of the definitions under systems.
config: {}

prometheus:
  # Where config.queries are asked, such as http://prometheus-operated.monitoring:9090.
  url: ""
  # How to connect, in the format of Prometheus's http_config. To send Holdpoint's own token:
  #   {authorization: {credentials_file: /var/run/secrets/kubernetes.io/serviceaccount/token}}
  # It goes into a ConfigMap, so put a password in a file from extraVolumes. A change needs a restart.
  httpConfig: {}

state:
  # Keep clocks and the gate's latch in a ConfigMap, and honour `holdpoint waive`.
  # The ClusterOperator, the rebalancer and the guard switch this on by themselves.
  enabled: false

gate:
  # Globs for the namespaces whose findings count, such as ["team-*", "!team-sandbox"].
  # Empty means all, which the ClusterOperator does not accept: these tenants can hold an upgrade.
  namespaces: []
  # Close the gate when Holdpoint cannot tell. Otherwise it is Unknown, which OpenShift takes for permission.
  failClosed: true
  clusterOperator:
    # Hold OpenShift's upgrades with an Upgradeable condition.
    enabled: false
    name: holdpoint

rebalancer:
  # Move replicas whose claims carry consent. With the right consent this deletes claims.
  enabled: false
  # Where it may evict pods and delete claims. Names, not globs; they must exist.
  namespaces: []
  # Also accept openshift.io/cluster-monitoring-drop-pvc=yes as consent.
  openshiftAnnotation: false

guard:
  # A webhook that makes drains wait while a group cannot spare a pod: "off", audit or enforce.
  mode: "off"
  # The namespaces to guard. Empty means those labelled holdpoint.io/guard=enabled.
  # Holdpoint's own and the system's are always left out.
  namespaceSelector: {}
  # While Holdpoint does not answer, Ignore lets evictions through. Fail aborts most drains.
  failurePolicy: Ignore
  # Users who may evict any pod, such as system:serviceaccount:NAMESPACE:NAME.
  exemptUsers: []
  # The secret in the webhook's path: 20 to 63 lower-case letters and digits. By default Helm makes one and keeps it.
  # Set it if you use `helm template` or Argo CD, which can only derive one from the release's name and guard.tls.
  token: ""
  # A private GKE control plane reaches only ports 443 and 10250. On Fargate, choose another.
  port: 10250
  # Set one of certManager, serviceCA and secretName.
  tls:
    # Have cert-manager issue the certificate: self-signed, or from issuerRef, which must supply ca.crt.
    certManager: false
    issuerRef: {}
    # Have OpenShift's service CA issue it.
    serviceCA: false
    # A kubernetes.io/tls Secret for the Service NAME-guard, and its authority in PEM.
    secretName: ""
    caBundle: ""

web:
  # The URL at which people reach the status page. Alerts then link to their findings there.
  externalURL: ""
  tls:
    # A kubernetes.io/tls Secret. The ServiceMonitor trusts its ca.crt.
    secretName: ""
    # Have OpenShift's service CA issue the certificate instead.
    serviceCA: false
  # Without authentication, only `kubectl port-forward` shows messages, remedies, waivers and the plan.
  # This shows them to everybody who reaches the port.
  public: false
  # Require a Kubernetes token on everything but the probes. Needs TLS.
  kubernetesAuth: false
  # A Secret of your own, mounted at /etc/holdpoint/web, whose key web.yaml is a
  # web configuration file: for basic auth or client certificates. Replaces web.tls.
  configSecret: ""

monitoring:
  # Added to the ServiceMonitor and the PrometheusRule, for Prometheus to select them.
  labels: {}
  serviceMonitor:
    enabled: false
    # Merged into the endpoint, such as {interval: 1m} or basicAuth.
    endpoint: {}
  prometheusRule:
    enabled: false
    # Where the runbooks are, if not in the project's repository: Holdpoint's external URL plus /runbooks.
    runbookBaseURL: ""
  dashboard:
    enabled: false
    # What Grafana's sidecar looks for.
    labels:
      grafana_dashboard: "1"

rbac:
  create: true
  # Custom resources that own your StatefulSets and have no definition, such as
  # [starrocksclusters.starrocks.com]. Holdpoint then reads their status.
  owners: []
serviceAccount:
  create: true
  # Defaults to the name of the Deployment.
  name: ""
  annotations: {}

# Such as ["--alertmanager.url=http://alertmanager.monitoring:9093"].
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# Enough for 15,000 pods. Allow 75Mi plus 3Mi for each 1,000; no limit suits every cluster.
resources:
  requests:
    cpu: 100m
    memory: 128Mi

fullnameOverride: ""
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
