package disruption

import (
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Harm is something that an upgrade does to a workload, with its cause as data.
type Harm struct {
	Kind  v1.CostKind
	Cause Cause
	// Certain is true if no choice of the scheduler avoids it, and nothing that
	// Holdpoint cannot see is known to.
	Certain bool
	// Guessed is true of an outage that would not be one if any member kept its group up.
	Guessed bool
	// AwaitsCordon is true of what ends with a drain that is under way.
	AwaitsCordon bool

	// Workload is that of the first of the pods.
	Workload *cluster.Workload
	// Pods are those that a hang keeps on their nodes, in workload order. They
	// belong to one workload, unless the cause is a node or a webhook.
	Pods []Member
	// Down are the replicas that are down at one time, or that a hang waits for.
	Down []cluster.Replica
	// Nodes are those whose drain brings it about, sorted.
	Nodes []string
	Since time.Time
	// Lasts is how long a downtime takes, not counting any wait for the node.
	Lasts time.Duration
	// WaitsForNode is true of a downtime that ends only after its node is back.
	WaitsForNode bool

	// The rest is set as the cause calls for.
	Group      *cluster.Group
	Budget     *Budget
	Overlap    []*Budget
	Opening    *Opening
	Deadlock   *Deadlock
	Webhook    *AdmissionWebhook
	Objection  *Objection
	Dependency *Dependency
	// Loss is also set for an outage or a hang that follows from one.
	Loss *Loss
}

// Cause is why a Harm comes about.
type Cause string

// The causes of a hang.
const (
	// Overlapping: several PodDisruptionBudgets select a pod.
	Overlapping Cause = "overlapping"
	// Uncomputable and Unobserved: a budget has no status that allows anything.
	Uncomputable Cause = "uncomputable"
	Unobserved   Cause = "unobserved"
	// Closed: a budget allows no eviction even when all its pods are Ready.
	Closed Cause = "closed"
	// Exhausted: a budget allows none until its pods are back.
	Exhausted Cause = "exhausted"
	// Deadlocked: a rule waits for an evicted pod that has nowhere to go.
	Deadlocked Cause = "deadlocked"
	// MustMigrate: a webhook holds a virtual machine's pod until it has migrated.
	MustMigrate Cause = "must-migrate"
	// DeadKubelet: evicted pods stay Terminating on a node that is not Ready.
	DeadKubelet Cause = "dead-kubelet"
	// StuckTerminating: a pod has outstayed its grace period.
	StuckTerminating Cause = "stuck-terminating"
	// SlowTerminating: a pod has been terminating for long, within its grace period.
	SlowTerminating Cause = "slow-terminating"
	// DeadWebhook: a webhook on evictions fails closed, and nothing answers it.
	DeadWebhook Cause = "dead-webhook"
	// DeadCreationWebhook: the same, on the creation of pods.
	DeadCreationWebhook Cause = "dead-creation-webhook"
	// ControlPlaneWebhook: a webhook in the cluster fails closed on the control plane's own writes.
	ControlPlaneWebhook Cause = "control-plane-webhook"
	// BarePod: a pod without a controller stops the drain, or is lost to it.
	BarePod Cause = "bare-pod"
	// ToleratesCordon: a Deployment's pod may land on the cordoned node again.
	ToleratesCordon Cause = "tolerates-cordon"
	// AwaitsController: a webhook holds a virtual machine's pod until another controller removes it.
	AwaitsController Cause = "awaits-controller"
	// AwaitedToEnd: the platform waits for a pod to end, and the pod runs for good.
	AwaitedToEnd Cause = "awaited-to-end"
	// HelperRefuses: a helper answers a pod's eviction with an error, and has its operator restart it.
	HelperRefuses Cause = "helper-refuses"
	// PodOptsOut and NodeOptsOut: an annotation holds the platform off.
	PodOptsOut  Cause = "pod-opts-out"
	NodeOptsOut Cause = "node-opts-out"
	// NeverBegins: a budget opens when a drain begins, and the platform does not
	// begin one while a budget is closed.
	NeverBegins Cause = "never-begins"
	// DaemonSetBudget: the platform evicts a DaemonSet's pod, and a budget holds it.
	DaemonSetBudget Cause = "daemonset-budget"
)

// The causes of an outage or, where the design allows for it, of a downtime.
const (
	// Crowded: more members leave together than their group can spare.
	Crowded Cause = "crowded"
	// Gathered: the same, after earlier drains have put them together. It is also the cause of
	// a hang or a loss that no one drain brings about.
	Gathered Cause = "gathered"
	// Unserved: a Service has no Ready pod left. It is also the cause of a hang.
	Unserved Cause = "unserved"
	// PeersDown: members leave while others are down already.
	PeersDown Cause = "peers-down"
	// Degraded: the system says that it cannot spare a member.
	Degraded Cause = "degraded"
)

// The other causes.
const (
	OnlyReplica  Cause = "only-replica"
	FixedPrimary Cause = "fixed-primary"
	// Primary is the cause of a failover, and NoReturn that of a loss.
	Primary  Cause = "primary"
	NoReturn Cause = "no-return"
	// Emptied: a database comes back without the data in its emptyDir.
	Emptied Cause = "emptied"
	// Sealed: a server comes back sealed, and waits for a person.
	Sealed Cause = "sealed"
)

// Grave reports whether the harm is of a kind that blocks an upgrade when it is certain.
func (h *Harm) Grave() bool { return h.Kind.Grave() }

// hangOf starts a hang that keeps some pods on their nodes.
func hangOf(cause Cause, certain bool, pods ...Member) Harm {
	h := Harm{Kind: v1.CostHang, Cause: cause, Certain: certain}
	h.hold(pods)
	return h
}

// hold sets the pods of a hang, of which there must be one.
func (h *Harm) hold(pods []Member) {
	h.Workload, h.Pods, h.Nodes = pods[0].Workload, pods, nil
	for _, m := range pods {
		h.Nodes = append(h.Nodes, m.Node)
	}
	h.Nodes = sortedSet(h.Nodes)
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
