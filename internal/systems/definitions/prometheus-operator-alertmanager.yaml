name: prometheus-operator-alertmanager
title: Alertmanager (prometheus-operator)
testedOn: captures
like: prometheus-operator

resource: {group: monitoring.coreos.com, version: v1, kind: Alertmanager, plural: alertmanagers}

members:
  - owner: Alertmanager.monitoring.coreos.com
naming: each

claims:
  droppable: true
