zalando-replica-not-streaming:
  input: zalando-replica-not-streaming.json
  verdict: blocked
  refuses: [n0]
patroni-replica-in-archive-recovery:
  input: patroni-replica-in-archive-recovery.json
  verdict: blocked
  refuses: [n0]
patroni-citus-group-on-one-node:
  input: patroni-citus-group-on-one-node.json
  verdict: blocked
  refuses: [n2]
redpanda-operator-roll-stuck:
  input: redpanda-operator-roll-stuck.json
  verdict: blocked
  noReasons: ["RolloutStuck:held"]
redpanda-operator-unhealthy:
  input: redpanda-operator-unhealthy.json
  verdict: blocked
  reasons: ["SystemDegraded"]
mongodb-community-version-change-stuck:
  input: mongodb-community-version-change-stuck.json
  verdict: blocked
  noReasons: ["RolloutStuck:held"]
mongodb-community-seven-votes:
  input: mongodb-community-seven-votes.json
  verdict: blocked
  refuses: [n0]
mongodb-resource-majority-on-one-node:
  input: mongodb-resource-majority-on-one-node.json
  verdict: blocked
  refuses: [n0]
oke-local-volumes:
  input: oke-local-volumes.json
  verdict: blocked
  reasons: ["VolumePinned"]
strimzi-cleaner-watches-elsewhere:
  input: strimzi-cleaner-watches-elsewhere.json
  reasons: ["DrainBlocked"]
strimzi-cleaner-aborts-kubectl:
  input: strimzi-cleaner-aborts-kubectl.json
  reasons: ["DrainBlocked"]
kubevirt-external-strategy:
  input: kubevirt-external-strategy.json
  reasons: ["DrainBlocked"]
kubevirt-cluster-wide-strategy:
  input: kubevirt-cluster-wide-strategy.json
  verdict: blocked
  reasons: ["DrainBlocked"]
rook-status-check-disabled:
  input: rook-status-check-disabled.json
  verdict: unknown|blocked
capi-wait-completed:
  input: capi-wait-completed.json
  reasons: ["DrainBlocked"]
karpenter-do-not-disrupt-duration:
  input: karpenter-do-not-disrupt-duration.json
  reasons: ["DrainBlocked:warning"]
rook-dead-osd-clean:
  input: rook-dead-osd-clean.json
  verdict: safe
  allows: [n0]
rook-old-cephx-keys:
  input: rook-old-cephx-keys.json
  verdict: safe
rook-floating-monitor:
  input: rook-floating-monitor.json
  noReasons: ["ReplicaUnavailable"]
kubevirt-hotplug-pod:
  input: kubevirt-hotplug-pod.json
  verdict: safe
  allows: [n0]
percona-mongodb-hidden-has-no-vote:
  input: percona-mongodb-hidden-has-no-vote.json
  verdict: safe
  allows: [n0]
strimzi-paused-without-cleaner:
  input: strimzi-paused-without-cleaner.json
  verdict: safe
  reasons: ["NotReconciled:warning"]
capi-skip-label:
  input: capi-skip-label.json
  noReasons: ["DrainBlocked"]
capi-daemonset-volume:
  input: capi-daemonset-volume.json
  noReasons: ["DrainBlocked"]
rancher-does-not-drain:
  input: rancher-does-not-drain.json
  noReasons: ["DrainBlocked:blocker"]
strimzi-remedy-on-a-controller:
  input: strimzi-remedy-on-a-controller.json
  reasons: ["ActionFailed"]
  neverSays: "exec events-control-"
percona-mongodb-budget-source:
  input: percona-mongodb-budget-source.json
  reasons: ["BudgetMissing"]
  neverSays: "edit statefulset"
cockroachdb-decommission-one-of-three:
  input: cockroachdb-decommission-one-of-three.json
  neverSays: "Cordon the node of pod shop-\\d\\. Move its ranges away"
redpanda-decommission-one-of-three:
  input: redpanda-decommission-one-of-three.json
  neverSays: "Cordon the node of pod shop-\\d\\. Move its partitions away"
scylla-repair-skips-tablets:
  input: scylla-repair-skips-tablets.json
  says: "nodetool cluster repair"

# Near misses.
an-old-patroni-does-not-say-whether-it-streams:
  input: zalando-replica-not-streaming.json
  replace: ['4\.0\.6', 3.0.2]
  noReasons: [ReplicaUnavailable]
redpanda-is-healthy:
  input: redpanda-operator-unhealthy.json
  replace: ['"status":"False"', '"status":"True"']
  verdict: safe
the-cleaner-watches-this-namespace-too:
  input: strimzi-cleaner-watches-elsewhere.json
  replace: ['"value":"other"', '"value":"other, apps"']
  noReasons: [DrainBlocked]
machines-restart-by-default:
  input: kubevirt-cluster-wide-strategy.json
  replace: ['"LiveMigrate"', '"None"']
  noReasons: [DrainBlocked]
rook-still-counts-the-dead-osd:
  input: rook-dead-osd-clean.json
  replace: ['"values":\["7"\]', '"values":["9"]']
  verdict: blocked
an-older-rook-allows-for-the-dead-osd:
  input: rook-dead-osd-clean.json
  replace: [',\{"key":"osd","operator":"NotIn","values":\["7"\]\}\]\},"maxUnavailable":1', ']},"maxUnavailable":2']
  noReasons: [ReplicaUnavailable, BudgetMissing]
another-error-of-ceph:
  input: rook-old-cephx-keys.json
  replace: [AUTH_INSECURE_SERVICE_TICKETS, POOL_FULL]
  reasons: [SystemDegraded]
do-not-disrupt-has-run-out:
  input: karpenter-do-not-disrupt-duration.json
  replace: ['do-not-disrupt":"\w+"', 'do-not-disrupt":"1h"']
  noReasons: [DrainBlocked]
