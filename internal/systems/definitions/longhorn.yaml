name: longhorn
title: Longhorn
testedOn: models

relatedResources:
  - group: longhorn.io
    version: v1beta2
    kind: Replica
    plural: replicas
    hook: longhorn-replica
    keep: [.spec.nodeID, .spec.volumeName, .spec.healthyAt, .spec.failedAt]
  - group: longhorn.io
    version: v1beta2
    kind: Setting
    plural: settings
    hook: longhorn-setting
    keep: [.value]

budgets:
  # Only the node's own manager removes this budget.
  - pods: {selector: longhorn.io/component=instance-manager}
    opensOn: handover
    helper: app=longhorn-manager
    helperName: longhorn-manager
    until: &until Longhorn has detached the node's volumes
    cannotSee: &cannotSee whether the node holds the last healthy replica of a volume
    remedy: &remedy
      - say: "Give every Longhorn volume a healthy replica on another node, and see that longhorn-manager runs on this one:"
        run:
          - kubectl -n {namespace} get volumes.longhorn.io
          - kubectl -n {namespace} get pods -l app=longhorn-manager -o wide
  - pods: {selector: longhorn.io/component=share-manager}
    opensOn: handover
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
