package collectors

import (
	"cmp"
	"fmt"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// Describe puts one of the simulator's harms into words. It also names the check whose
// waivers and settings apply, which is empty for a harm that gives no finding.
func (in *Input) Describe(h *disruption.Harm) (check string, o finding.Observation) {
	switch {
	case h.Cause == disruption.Unserved && h.Kind != v1.CostHang:
		check, o = finding.CheckSpread, describeUnserved(h)
	case !h.Grave():
		return "", in.describeInterruption(h)
	case h.Cause == disruption.Emptied, h.Cause == disruption.Sealed:
		check, o = finding.CheckDrain, in.describeRestart(h.Workload, h.Cause)
	case h.Kind == v1.CostLost:
		check, o = finding.CheckDrain, in.describeLoss(h)
	case h.Cause == disruption.Gathered:
		check, o = finding.CheckDrain, in.describeGathering(h)
	case h.Kind == v1.CostHang:
		check, o = finding.CheckDrain, in.describeHang(h)
	case h.Cause == disruption.Degraded:
		check, o = finding.CheckHealth, describeObjection(h)
	case h.Cause == disruption.PeersDown:
		check, o = finding.CheckRollout, describePeersDown(h)
	case h.Guessed:
		check, o = finding.CheckSpread, doubtGuess(h)
	default:
		check, o = finding.CheckSpread, describeCrowd(h)
	}
	if h.Loss != nil {
		check, o.Reason = finding.CheckDrain, reasonOfLoss(h.Loss.Cause)
	}
	o.Advisory = !h.Certain
	return check, o
}

func (in *Input) describeInterruption(h *disruption.Harm) finding.Observation {
	o, pod := observe(h.Workload, ""), h.Down[0].Name
	switch {
	case h.Kind == v1.CostFailover:
		o.Message = "Pod " + pod + " is the primary."
		o.Remedy = finding.Advise("Just before that wave, switch over to a replica on an upgraded node. A planned switchover is shorter than a failover.")
	case h.Cause == disruption.OnlyReplica:
		o.Message = "Pod " + pod + " is the only replica."
		o.Remedy = finding.Advise("Run a second replica on another node if the system can use one, or announce the downtime.")
	case h.Cause == disruption.FixedPrimary:
		o.Message = "Pod " + pod + " is the primary, and nothing promotes another, so writes stop."
		o.Remedy = finding.Advise("Announce the downtime. Do not promote a replica by hand: the old primary comes back as a second one.")
	case in.Snapshot.OneNode():
		o.Message, o.Remedy = "The cluster has one node, so every replica restarts with it.", finding.Advise("Announce the downtime.")
	default:
		o.Message = fmt.Sprintf("Pods %s restart together. They keep no data, and start elsewhere at once.", finding.List(replicaNames(h.Down)))
		o.Remedy = finding.Advise("Add a PodDisruptionBudget that allows one eviction, or announce the downtime.")
	}
	return o
}

func describeCrowd(h *disruption.Harm) finding.Observation {
	g, onNodes, elsewhere := h.Group, 0, false
	for _, member := range g.Members {
		if slices.Contains(h.Nodes, member.Node()) {
			onNodes++
		} else if member.Node() != "" {
			elsewhere = true
		}
	}
	o := observeCrowd(h, crowdReason(g, onNodes, elsewhere), "the group "+g.DescribeNeed())
	o.Remedy = finding.Advise("Move a replica to another node first, adding a node that suits it if there is none:",
		finding.Command("holdpoint", "explain", string(o.Reason)))
	if !g.UpWithoutAny(1) {
		o.Remedy = finding.Advise("Add a member, as the group can spare none.")
	}
	o.Remedy = o.Remedy.Then("Or accept the outage:",
		finding.Command("holdpoint", "waive", h.Workload.Address.String(), "--reason", string(o.Reason), "--for", "4h", "--why", "REASON"))
	return o
}

// doubtGuess is for an outage that comes about only if a guess is right.
func doubtGuess(h *disruption.Harm) finding.Observation {
	o := observeCrowd(h, finding.NotJudged, "nothing says whether they can be spared")
	o.Structural, o.Remedy = true, toleranceRemedy(h.Workload, h.Group)
	for _, member := range h.Down {
		o.Since = cluster.Latest(o.Since, member.Pod.Created, member.Pod.Scheduled)
	}
	return o
}

func observeCrowd(h *disruption.Harm, reason v1.Reason, why string) finding.Observation {
	o := observe(h.Workload, reason)
	o.Nodes, o.Evidence = h.Nodes, describePlaces(h.Down)
	o.Message = fmt.Sprintf("Draining node %s takes %d of the %d replicas%s down at once, and %s.", finding.List(h.Nodes), len(h.Down), h.Group.Desired, h.Group.Of(), why)
	return o
}

func describePlaces(replicas []cluster.Replica) []string {
	lines := make([]string, len(replicas))
	for i, replica := range replicas {
		lines[i] = "pod " + replica.Name + " is on node " + replica.Node()
	}
	return lines
}

// toleranceRemedy has the owner say what a group tolerates.
func toleranceRemedy(w *cluster.Workload, g *cluster.Group) finding.Remedy {
	const advice = "If any one replica keeps the workload up, say so. If it needs a majority, write minority instead"
	const annotation = cluster.ToleratesAnnotation + "=all-but-one"
	var sets []string
	for _, member := range g.Members {
		if member.Set != nil && !slices.Contains(sets, member.Set.Name) {
			sets = append(sets, member.Set.Name)
		}
	}
	if sets == nil {
		return finding.Advise(advice + ". Give its pods the annotation " + annotation + ", at their source.")
	}
	return finding.Advise(advice+":", finding.Kubectl(w.Namespace, slices.Concat([]string{"annotate", "statefulset"}, sets, []string{annotation})...))
}

// crowdReason returns the reason under which a node's share of a group is
// reported. elsewhere is whether any member is on another node.
func crowdReason(g *cluster.Group, onNode int, elsewhere bool) v1.Reason {
	if elsewhere && 2*onNode >= g.Desired {
		return finding.MajorityOnOneNode
	}
	return finding.WorkloadSinglePointOfFailure
}

func describePeersDown(h *disruption.Harm) finding.Observation {
	o := observe(h.Workload, finding.ReplicaUnavailable)
	o.Message = fmt.Sprintf("Pod %s leaves while other replicas%s are down, and the group %s.", finding.List(replicaNames(h.Down)), h.Group.Of(), h.Group.DescribeNeed())
	o.Remedy = finding.Advise("Before that wave, bring back what is down: " + cmp.Or(finding.List(replicaNames(h.Group.Down)), "the pods of the earlier waves") + ".")
	return o
}

func describeObjection(h *disruption.Harm) finding.Observation {
	o := observe(h.Workload, h.Objection.Reason)
	o.Message = fmt.Sprintf("Pod %s cannot be spared, as %s.", h.Down[0].Name, h.Objection.Why)
	o.Remedy = finding.Advise("Mend the workload's findings first:", "holdpoint check")
	return o
}

// DescribeWait words a group whose members should not leave their node yet.
func DescribeWait(wait *disruption.Wait) finding.Observation {
	o := observe(wait.Workload, finding.ReplicaUnavailable)
	o.Nodes, o.Evidence = []string{wait.Node}, wait.Lines()
	for _, peer := range wait.Peers {
		o.Replicas = append(o.Replicas, peer.Name)
	}
	o.Message = fmt.Sprintf("Only %d of the %d replicas%s are up and staying, so draining node %s would take down one more.",
		len(wait.Group.Members)-len(wait.Peers), wait.Group.Desired, wait.Group.Of(), wait.Node)
	// The remedy goes by the first peer, since the answer changes as soon as it does.
	switch peer, namespace := wait.Peers[0], wait.Workload.Namespace; {
	case peer.Pod == nil:
		o.Remedy = finding.Advise("Wait for the missing pod, or find out why it is not being created:",
			finding.Kubectl(namespace, "get", "events", "--field-selector", "type=Warning"))
	case peer.Behind():
		o.Remedy = behindRemedy(wait.Workload, peer.Replica)
	case !peer.Healthy():
		o.Remedy = finding.Advise("Wait for the pod, or find out why it is down:", finding.Kubectl(namespace, "describe", "pod", peer.Name))
	default:
		o.Remedy = finding.Advise("Wait and ask again, as `holdpoint check --node NODE --wait` does. If a cordon is not part of a drain, lift it.")
	}
	return o
}
