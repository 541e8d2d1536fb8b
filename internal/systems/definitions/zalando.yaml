name: zalando
title: Zalando's Postgres operator
testedOn: models

members:
  - selector: application=spilo
    instance: [cluster-name]

groups:
  - name: instances
    primary: spilo-role in (master,primary)

claims:
  droppable: true

budgets:
  - pods: {selector: "spilo-role in (master,primary)"}
    opensOn: switchover
    until: the Postgres operator switches over
    cannotSee: whether the operator's node_readiness_label lets a cordon start a switchover
    remedy:
      - say: "Check that a cordon moves the primary, or switch over before the drain:"
        run:
          - kubectl -n {namespace} exec -it {pod} -- patronictl switchover
