# For OpenShift with user-workload monitoring. Still read-only: to hold upgrades,
# add gate.clusterOperator.enabled and gate.namespaces.
web:
  tls:
    serviceCA: true
  kubernetesAuth: true
monitoring:
  serviceMonitor:
    enabled: true
  prometheusRule:
    enabled: true
