name: prometheus-operator-agent
title: PrometheusAgent (prometheus-operator)
testedOn: models
like: prometheus-operator

resource: {group: monitoring.coreos.com, version: v1alpha1, kind: PrometheusAgent, plural: prometheusagents}

members:
  - owner: PrometheusAgent.monitoring.coreos.com
naming: each

claims:
  droppable: true
