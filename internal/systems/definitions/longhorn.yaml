name: longhorn
title: Longhorn
testedOn: models

budgets:
  - pods: {selector: "longhorn.io/component in (instance-manager,share-manager)"}
    opensOn: handover
    until: Longhorn has detached the node's volumes
    cannotSee: whether the node holds the last healthy replica of a volume
    remedy:
      - say: "Check that every Longhorn volume has a healthy replica on another node:"
        run:
          - kubectl -n {namespace} get volumes.longhorn.io
