name: rollout-operator
title: Grafana's rollout-operator
testedOn: captures

webhooks:
  - name: pod-eviction-*.grafana.com
    pods: [name=rollout-operator, app.kubernetes.io/name=rollout-operator]

members:
  - selector: rollout-group
    # Mimir, Loki and Tempo each call a group ingester, and can share a namespace.
    instance: [rollout-group, app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: zones
    tolerates: one-domain

relatedResources:
  - group: rollout-operator.grafana.com
    version: v1
    kind: ZoneAwarePodDisruptionBudget
    plural: zoneawarepoddisruptionbudgets
    hook: pod-selector
    keep: [.spec.selector]

protectedBy:
  - what: the eviction webhook, which lets the pods of one zone go at a time
    selectedBy: ZoneAwarePodDisruptionBudget.rollout-operator.grafana.com

# Its eviction webhook is judged as any other is.
operator:
  pods: [name=rollout-operator, app.kubernetes.io/name=rollout-operator]
  perNamespace: true
  neededFor: status
rolls: operator

states:
  - state: paused
    when: [{statefulSet: {annotations: grafana.com/rollout-paused=true}}]
    keepsStatus: true
    message: The rollout of a zone is paused, so a drain would apply any waiting change to it unwatched.
    remedy:
      - say: "Find out why, and then resume it and let the rollout finish:"
        run: ["kubectl -n {namespace} annotate statefulsets -l rollout-group={name} grafana.com/rollout-paused-"]
