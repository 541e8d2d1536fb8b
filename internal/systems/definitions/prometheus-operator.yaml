name: prometheus-operator
title: prometheus-operator
testedOn: captures

resource: {group: monitoring.coreos.com, version: v1, kind: Prometheus, plural: prometheuses}

members:
  - owner: Prometheus.monitoring.coreos.com

# Each StatefulSet is a shard, and no shard stands in for another.
naming: each

operator:
  pods:
    - app.kubernetes.io/name in (prometheus-operator,kube-prometheus-stack-prometheus-operator)
    - app.kubernetes.io/component=prometheus-operator
    - app=kube-prometheus-stack-operator
  neededFor: status

# None of these endangers a drain. The pods themselves show a rollout that is stuck.
states:
  - state: paused
    when: [{path: .spec.paused, in: ["true"]}]
    keepsStatus: true
    message: Reconciliation is paused, so changes to the spec wait, though the conditions say that they are applied.
    remedy:
      - say: Find out why, and then remove spec.paused from {name} and let any rollout finish.
  - state: failed
    when: [{condition: Reconciled, in: ["False"]}]
    severity: warning
    message: The operator cannot apply the spec. The pods run on as they were.
    detail: ['.status.conditions[?(@.type=="Reconciled")].message']
    since: .status.conditions[?(@.type=="Reconciled")].lastTransitionTime
  - state: unapplied
    when: [{path: '.status.conditions[?(@.type=="Reconciled")].observedGeneration', lessThan: .metadata.generation}]
    severity: warning
    message: The operator has not taken up the latest spec.

claims:
  droppable: true
