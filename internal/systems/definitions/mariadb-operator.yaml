name: mariadb-operator
title: MariaDB (operator)
testedOn: models
cannotSee: [replication lag]

resource: {group: k8s.mariadb.com, version: v1alpha1, kind: MariaDB, plural: mariadbs}
members:
  - owner: MariaDB.k8s.mariadb.com
groups:
  - name: Galera members
    selector: signs.holdpoint.io/votes
    tolerates: minority
  - name: servers
    selector: "!signs.holdpoint.io/votes"
    primary: k8s.mariadb.com/role=primary

operator:
  pods: [app.kubernetes.io/name=mariadb-operator]
  neededFor: status
# Its default strategy sets OnDelete, and restarts the primary last.
rolls: operator
states:
  - state: paused
    when: [{path: .spec.suspend, in: ["true"]}]
    message: Reconciliation is suspended, so nothing replaces a primary that is evicted.
  - state: fragile
    when:
      - anyOf:
          - {condition: Ready, in: ["False"]}
          - {condition: GaleraReady, in: ["False"]}
    message: The operator says that MariaDB is not ready.
    detail: ['.status.conditions[?(@.type=="Ready")].message']
    since: .status.conditions[?(@.type=="Ready")].lastTransitionTime

probesOf: galera
