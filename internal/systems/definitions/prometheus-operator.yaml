name: prometheus-operator
title: prometheus-operator
testedOn: models

members:
  - owner: Prometheus.monitoring.coreos.com
  - owner: PrometheusAgent.monitoring.coreos.com
  - owner: Alertmanager.monitoring.coreos.com
  - owner: ThanosRuler.monitoring.coreos.com

# Each StatefulSet is a shard, and no shard stands in for another.
naming: each

claims:
  droppable: true
