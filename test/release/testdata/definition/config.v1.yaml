# A user's definitions in format 1. Between them they use every key.
apiVersion: holdpoint.io/v1
kind: Config
systems:
  - name: ledger
    title: Ledger
    installedBy: operator
    testedOn: models
    naming: resource
    cannotSee: [whether a scribe has replayed its log]
    resource: {group: ledger.example.com, version: v1, kind: Ledger, plural: ledgers, keep: [.spec.tier], hash: [.spec.settings]}
    relatedResources:
      - {group: ledger.example.com, version: v1, kind: Shield, plural: shields, hook: pod-selector, keep: [.spec.selector]}
    members:
      - {owner: Ledger.ledger.example.com, replicaLabel: ledger.example.com/pod}
      - selector: app=ledger-clerk
        instance: [ledger.example.com/name]
        withoutClaims: true
        controllerName: {label: ledger.example.com/name, suffix: -clerks}
      - {selector: app=ledger-auditor, onePerNamespace: true}
      - {selector: app=ledger-copy, byResemblance: true}
    groups:
      - name: scribes
        selector: role=scribe
        or: [role=witness]
        tolerates: minority
        desired: .spec.scribes
        withoutData: role=witness
        primaryInStatus: {members: .status.members, field: state, is: LEADER}
      - {name: archive, selector: role=archive, splitBy: archive, primary: leader=true, settle: 2m}
      - {name: shelf, selector: role=shelf, perStatefulSet: true, tolerates: one-domain, domain: aisle}
    jsonAnnotations: [progress]
    down:
      - {selector: replaying=true, why: it is replaying its log, remedy: [{say: "Wait for pod {pod}."}]}
      - {annotations: progress.state=behind, why: it is behind}
    operator:
      pods: [app=ledger-operator]
      leases: [ledger-operator]
      perNamespace: true
      neededFor: drain
      refuses: role=scribe
      vouchesForData: true
    rolls: operator
    states:
      - {state: stopped, when: [{path: .spec.stopped, in: ["true"]}]}
      - {state: paused, when: [{statefulSet: {annotations: paused=true}}], message: It is paused., keepsStatus: true}
      - {state: failed, when: [{path: .status.phase, prefix: Failed}], message: It failed., severity: warning}
      - state: unapplied
        when:
          - anyOf:
              - {path: .status.version, differsFrom: .spec.version}
              - {path: .spec.image, notImageOf: role=scribe}
              - {path: ".status.versions[*]", several: true}
        message: The spec is not applied.
      - {state: needs-human, when: [{pod: {selector: restart=wanted}}], message: A pod waits for a restart.}
      - state: progressing
        when:
          - anyOf:
              - {path: .status.scribes, lessThan: .spec.scribes}
              - {path: .status.scribes, lessThanReadyPods: role=scribe}
        message: It is scaling.
        action: Scale
        streams: true
      - {state: healthy, when: [{condition: Ready, in: ["True"]}]}
      - {state: lost, when: [{path: .status.lostPages, exists: true}], message: Pages are lost.}
      - {state: unknown, when: [{path: .status.checked, olderThan: 1h}], message: The books were not checked.}
      - state: fragile
        when: [{path: .status.books, notIn: [balanced]}, {minReplicas: 2}, {not: {path: .spec.tier, in: [test]}}]
        message: The books do not balance.
        detail: [.status.note]
        since: .status.since
        refuses: {selector: role=archive, namedIn: .status.note}
        remedy:
          - say: "Balance {name}:"
            run: ["kubectl -n {namespace} exec {pod} -- balance"]
      - {state: ok, when: [{path: .status.books, in: [balanced]}]}
    claims:
      droppable: true
      holdAllData: true
      replace: [{say: "Have the operator rebuild pod {pod}."}]
    budgets:
      - {name: "*-leader", owner: Ledger.ledger.example.com, opensOn: switchover, until: another leads, within: 1m, movesLonePrimary: true}
      - {name: "*-scribes", namespace: "books-*", opensOn: helper, helper: app=ledger-mover, helperName: mover, until: the mover restarts it}
      - {pods: {selector: role=press}, opensOn: migration, until: it has moved}
      - {name: "*-desk", opensOn: handover, until: its work has passed on, cannotSee: who takes it, remedy: [{say: "Look at {budget}."}]}
      - {pods: {owner: Audit.ledger.example.com}, opensOn: completion, until: it ends, cannotSee: when it ends}
      - {name: "*-aisles", opensOn: first-eviction, until: one has gone}
      - {name: "*-books", opensOn: recovery, until: the books balance}
      - {name: "*-aisle-*", opensOn: other-domain, until: the other aisle is back}
      - {name: "*-guard", opensOn: control-plane, until: the others are back}
    protectedBy:
      - {what: a webhook, pods: {selector: role=shelf}, helper: app=ledger-operator, selectedBy: Shield.ledger.example.com}
    webhooks:
      - {name: "*.ledger.example.com", pods: [app=ledger-operator]}
    unguarded: {why: its operator acts on evictions, pods: {selector: role=press}}
  - name: journal
    like: ledger
    resource: {group: ledger.example.com, version: v1, kind: Journal, plural: journals}
    members: [{owner: Journal.ledger.example.com}]
