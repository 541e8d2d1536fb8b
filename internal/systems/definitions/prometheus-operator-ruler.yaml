name: prometheus-operator-ruler
title: ThanosRuler (prometheus-operator)
testedOn: models
like: prometheus-operator

resource: {group: monitoring.coreos.com, version: v1, kind: ThanosRuler, plural: thanosrulers}

members:
  - owner: ThanosRuler.monitoring.coreos.com
naming: each

claims:
  droppable: true
