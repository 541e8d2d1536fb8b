name: cloudnative-pg
title: CloudNativePG
testedOn: models
cannotSee: [whether a Ready replica is streaming]

members:
  - owner: Cluster.postgresql.cnpg.io
    replicaLabel: cnpg.io/instanceName

groups:
  - name: instances
    primary: cnpg.io/instanceRole=primary

claims:
  replace:
    - say: "Cordon the node of pod {pod}. If it is not the primary, have the operator replace it with all its claims:"
      run:
        - kubectl -n {namespace} cnpg destroy {name} {pod}

budgets:
  - name: "*-primary"
    opensOn: switchover
    until: CloudNativePG switches over
    remedy:
      - say: "Give the cluster a replica on another node (spec.instances), or accept downtime with spec.enablePDB: false:"
        run:
          - kubectl -n {namespace} edit cluster.postgresql.cnpg.io {name}
