// What each reason's alert says. "says" follows the workload's name in the description, and
// "command" replaces the default of "holdpoint check", which "fromInside" runs in the exporter's pod.
local plan = 'holdpoint rebalance -n {{ $labels.workload_namespace }}';

[
  {
    reason: 'WorkloadSinglePointOfFailure',
    summary: 'All replicas of a workload run on one node.',
    says: 'runs every replica on one node, so draining that node stops it.',
    command: plan,
  },
  {
    reason: 'MajorityOnOneNode',
    summary: 'One node holds too many replicas of a workload.',
    says: 'would be left without a majority of its replicas by the loss of one node.',
    command: plan,
  },
  {
    reason: 'SingleZone',
    summary: 'All replicas of a workload run in one zone.',
    says: 'runs in one zone although it could use several.',
  },
  {
    reason: 'AntiAffinityUnsatisfiable',
    summary: 'The replicas of a workload cannot be kept apart as its template requires.',
    says: 'requires a separation that its volumes or the nodes cannot give, so a restarted replica would stay Pending.',
  },
  {
    reason: 'ReplicaUnschedulable',
    summary: 'A replica cannot be scheduled.',
    says: 'has a replica that stays Pending.',
  },
  {
    reason: 'RolloutStuck',
    summary: 'A StatefulSet rollout has stopped.',
    says: 'has pods that are not on the update revision, and nothing moves.',
  },
  {
    reason: 'ReplicaUnavailable',
    summary: 'A replica is unready or missing.',
    says: 'is a replica short, so a drain would hang or take down another.',
  },
  {
    reason: 'TerminationStuck',
    summary: 'A replica does not finish terminating.',
    says: 'has a replica that has been terminating for too long.',
  },
  {
    reason: 'RackRevisionSkew',
    summary: 'The racks, zones or node sets of a system run different templates.',
    says: 'has racks on different pod templates, and no rollout is closing the gap.',
  },
  {
    reason: 'SpecNotApplied',
    summary: 'A system does not match its spec.',
    says: 'has a spec that its operator has not carried out.',
  },
  {
    reason: 'ActionStuck',
    summary: "An operator's action makes no progress.",
    says: 'has an operator action under way that makes no progress.',
  },
  {
    reason: 'ActionFailed',
    summary: "An operator's action failed.",
    says: 'was left unfinished by an operator action that failed.',
  },
  {
    reason: 'ImageConfigDrift',
    summary: 'A Cassandra datacenter runs other images than its ImageConfig names.',
    says: 'runs other images than the ImageConfig resolves to, and will restart at its next edit.',
  },
  {
    reason: 'ZnodeStatusMismatch',
    summary: "A ZooKeeper cluster's status disagrees with its ensemble.",
    says: 'has a status, znodes, membership and StatefulSet that do not agree.',
    fromInside: true,
  },
  {
    reason: 'QuorumLost',
    summary: 'A ZooKeeper ensemble has no quorum, or two leaders.',
    says: 'is not serving requests, or has two leaders. Pause any upgrade or drain.',
    fromInside: true,
  },
  {
    reason: 'SystemDegraded',
    summary: 'A system says that it cannot spare a member, or has lost data.',
    says: 'is degraded by its own account, even if its pods are Ready.',
  },
  {
    reason: 'NotReconciled',
    summary: "A system's operator is dead or paused.",
    says: 'is not being reconciled, since its operator is dead or has been told to leave it alone.',
  },
  {
    reason: 'DrainBlocked',
    summary: 'Draining a node would hang.',
    says: 'has a pod that would make the drain of its node hang.',
  },
  {
    reason: 'VolumePinned',
    summary: "A replica's data cannot leave a node that an upgrade replaces.",
    says: 'keeps data on a node that an upgrade would replace.',
  },
  {
    reason: 'ClaimTerminating',
    summary: "A running pod's PersistentVolumeClaim or volume is being deleted.",
    says: 'has a pod whose storage is being deleted. Do not restart or evict the pod.',
  },
  {
    reason: 'ReplicaCannotReturn',
    summary: 'A pod would not come back from a drain.',
    says: 'has a pod that has no controller, or that no node suits any more.',
  },
  {
    reason: 'BudgetMissing',
    summary: 'No PodDisruptionBudget keeps a replicated workload up.',
    says: 'can be taken down by drains that do not wait for one another.',
  },
  {
    reason: 'PlatformDegraded',
    summary: 'Some nodes cannot take the next version.',
    says: 'is degraded, or too old for the next version.',
  },
  {
    reason: 'RemovedAPIInUse',
    summary: 'An API that the next version removes is in use.',
    says: 'is still in use, and the next version removes it.',
  },
  {
    reason: 'NotJudged',
    summary: 'Holdpoint cannot judge a workload.',
    says: 'cannot be judged by the {{ $labels.check }} check, so it is not known to be safe.',
    fromInside: true,
  },
]
