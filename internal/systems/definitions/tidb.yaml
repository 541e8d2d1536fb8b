name: tidb
title: TiDB (operator)
testedOn: models
cannotSee: [placement rules, regions that lack a replica]

resource: {group: pingcap.com, version: v1alpha1, kind: TidbCluster, plural: tidbclusters}
# The SQL servers keep no data, and are judged apart.
members:
  - owner: TidbCluster.pingcap.com
    selector: app.kubernetes.io/component in (pd,tikv,tiflash)
naming: resource
groups:
  - name: PD members
    selector: app.kubernetes.io/component=pd
    tolerates: minority
  # A region has three replicas by default, however many stores there are.
  - name: TiKV stores
    selector: app.kubernetes.io/component=tikv
    tolerates: 1
  - name: TiFlash stores
    selector: app.kubernetes.io/component=tiflash
    tolerates: 1

operator:
  pods: ["app.kubernetes.io/name=tidb-operator,app.kubernetes.io/component=controller-manager"]
  neededFor: status
# It steps the partition of each StatefulSet down.
rolls: operator
states:
  - state: paused
    when: [{path: .spec.paused, in: ["true"]}]
    keepsStatus: true
    message: Reconciliation is paused, so changes to the spec wait.
  - state: fragile
    when:
      - anyOf:
          - {path: .status.tikv.stores.*.state, in: [Down, Disconnected]}
          - {path: .status.pd.members.*.health, in: ["false"]}
          - {condition: Ready, in: ["False"]}
    message: PD says that a member or a store is not up.
    detail: ['.status.conditions[?(@.type=="Ready")].message']
    since: .status.conditions[?(@.type=="Ready")].lastTransitionTime
  - state: ok
    when: [{condition: Ready, in: ["True"]}]
