name: rabbitmq-operator
title: RabbitMQ (cluster operator)
testedOn: captures
cannotSee: [a change of quorum since the operator last reconciled]

resource: {group: rabbitmq.com, version: v1beta1, kind: RabbitmqCluster, plural: rabbitmqclusters}

members:
  - owner: RabbitmqCluster.rabbitmq.com

groups:
  - name: members
    tolerates: minority

operator:
  pods: [app.kubernetes.io/name=rabbitmq-cluster-operator, app.kubernetes.io/component=rabbitmq-operator]
  leases: [rabbitmq-cluster-operator-leader-election]
  neededFor: status

states:
  - state: paused
    when: [{path: '.metadata.labels.rabbitmq\.com/pauseReconciliation', in: ["true"]}]
    message: Reconciliation is paused, so changes to the spec wait and the quorum status is frozen.
    remedy:
      - say: "Find out why, and then resume it and let any rollout finish:"
        run: ["kubectl -n {namespace} label rabbitmqcluster {name} rabbitmq.com/pauseReconciliation-"]
  - state: failed
    when: [{condition: ReconcileSuccess, in: ["False"]}]
    severity: warning
    message: The operator cannot apply the spec. The brokers run on as they were.
    detail: ['.status.conditions[?(@.type=="ReconcileSuccess")].message']
    since: .status.conditions[?(@.type=="ReconcileSuccess")].lastTransitionTime
    remedy:
      - say: "Mend what the condition names. A scale-down is never carried out, so set spec.replicas back:"
        run: ["kubectl -n {namespace} edit rabbitmqcluster {name}"]
  - state: unapplied
    when: [{path: .status.observedGeneration, lessThan: .metadata.generation}]
    severity: warning
    message: The operator has not taken up the latest spec.
  - state: healthy
    when: [{condition: ReconcileSuccess, in: ["True"]}]
    severity: warning

  - state: fragile
    when: [{path: .status.quorumStatus, prefix: quorum-critical}]
    refuses: {namedIn: .status.quorumStatus}
    message: A queue would lose its majority without one of these brokers, whose preStop hook would hold a drain for days.
    remedy:
      - say: "List the queues, and give each a member on every broker with rabbitmq-queues grow:"
        run: ["kubectl -n {namespace} exec {pod} -- rabbitmq-diagnostics check_if_node_is_quorum_critical"]
      - &refresh
        say: "The operator looks again only when the resource changes:"
        run: ['kubectl -n {namespace} annotate rabbitmqcluster {name} --overwrite checked-at="$(date +%s)"']
  - state: unknown
    when: [{path: .status.quorumStatus, in: [unavailable]}]
    message: The operator cannot reach the brokers, so nothing shows whether one is quorum-critical.
    remedy:
      - say: "Let the operator reach port 15672 of the brokers:"
        run: ["kubectl -n {namespace} get networkpolicies"]
      - *refresh

claims:
  replace:
    - say: Cordon the node of pod {pod}. Remove the member with rabbitmqctl forget_cluster_node, and once it is back, run rabbitmq-queues grow.

protectedBy:
  - what: a preStop hook that waits until every quorum queue can spare the broker
    pods: {owner: RabbitmqCluster.rabbitmq.com, selector: skipPreStopChecks!=true}
