package collectors

import (
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// deadlocks returns one blocked drain for each certainty, however many nodes share it.
func (d *drainCheck) deadlocks(b budget) []*blockedDrain {
	var found [disruption.StaysAway + 1]*blockedDrain
	for _, deadlock := range d.view.Deadlocks(b.Budget) {
		if found[deadlock.Certainty] == nil {
			found[deadlock.Certainty] = d.blockedByDeadlock(b, deadlock)
		}
		d.addDeadlock(found[deadlock.Certainty], b, deadlock)
	}
	all := slices.DeleteFunc(found[:], func(blocked *blockedDrain) bool { return blocked == nil })
	for _, blocked := range all {
		slices.SortStableFunc(blocked.pods, func(a, b disruption.Member) int { return a.Workload.Compare(b.Workload.Ref) })
	}
	return all
}

// addDeadlock adds one node's pods, age and evidence to a blocked drain.
func (d *drainCheck) addDeadlock(blocked *blockedDrain, b budget, deadlock *disruption.Deadlock) {
	since := b.Created
	for _, m := range deadlock.Left {
		since = cluster.Latest(since, m.Created, m.Scheduled)
	}
	for _, s := range deadlock.Stranded {
		if s.Node() != "" {
			since = cluster.Latest(since, s.Pod.Created, s.Pod.Scheduled)
		}
		if len(blocked.evidence) < maxInstances {
			blocked.evidence = append(blocked.evidence, d.describeStranded(s, deadlock.Node))
		}
	}
	blocked.pods = append(blocked.pods, deadlock.Left...)
	blocked.since = cluster.Earliest(blocked.since, since)
}

func (d *drainCheck) blockedByDeadlock(b budget, deadlock *disruption.Deadlock) *blockedDrain {
	first := deadlock.Stranded[0]
	blocked := &blockedDrain{
		cause: causeDeadlock, structural: true, doubtful: deadlock.Certainty == disruption.MayComeBack,
		why: fmt.Sprintf("once evicted, pod %s has nowhere to go, and PodDisruptionBudget %s waits for it before it lets pod %s follow",
			first.Name, b.Name, deadlock.Left[0].Name),
		evidence: []string{fmt.Sprintf("%s, which lets %s be away at a time", b.describe(), finding.Plural(b.Slack, "pod"))},
		remedy:   d.strandedRemedy(b, first),
	}
	switch deadlock.Certainty {
	case disruption.AwaitsOtherNode:
		blocked.hold = finding.HeldByCordon
	case disruption.MayComeBack:
		blocked.evidence = append(blocked.evidence, "a node added for the upgrade would resolve it, as would an autoscaler or preemption; none shows in the objects")
	default:
	}
	if deadlock.Begun {
		stop := finding.Advise("Stop the drain, and let the evicted pod back:", finding.Command("kubectl", "uncordon", deadlock.Node.Name))
		blocked.remedy = stop + "\n" + blocked.remedy
	}
	return blocked
}

func (d *drainCheck) describeStranded(s disruption.Stranded, node *cluster.Node) string {
	pod := fmt.Sprintf("pod %s cannot leave node %s: ", s.Name, node.Name)
	if s.Pod != nil && s.Pod.Owner().Kind == "" {
		return pod + "it has no controller to create it again"
	}
	switch s.Obstacle {
	case placement.VolumeAffinity:
		return pod + fmt.Sprintf("the volume of claim %s reaches no other node that suits it", finding.List(d.confining(s)))
	case placement.PodAffinity:
		return pod + "required pod affinity keeps it off every other node that it could use"
	case placement.AntiAffinity:
		return pod + "required anti-affinity keeps it off every other node that it could use"
	case placement.HostPort:
		return pod + "a host port that it needs is taken on every other node that it could use"
	case placement.TopologySpread:
		return pod + "its topology spread constraint rules the other nodes out, as a cordoned node still counts as a domain"
	case placement.NotReady:
		return pod + "no other node that it could use is Ready"
	case placement.NoRoom:
		return pod + "no other node that it could use has room for it"
	case placement.Cordoned:
		return pod + "the other nodes that it could use are cordoned"
	default:
		return pod + "no other node suits its selectors and tolerations"
	}
}

// confining names the claims whose volumes cannot be used from everywhere.
func (d *drainCheck) confining(s disruption.Stranded) []string {
	return slices.DeleteFunc(slices.Clone(s.Claims), func(claim string) bool {
		volume := d.Snapshot.VolumeOf(s.Workload.Namespace, claim)
		return volume == nil || volume.Reach.IsZero()
	})
}

func (d *drainCheck) strandedRemedy(b budget, s disruption.Stranded) finding.Remedy {
	switch {
	case s.Pod != nil && s.Pod.Owner().Kind == "":
		return finding.Advise("Run the pods under a controller, or create them on other nodes before the drain:",
			finding.Kubectl(b.Namespace, "get", "pod", s.Name, "-o", "yaml"))
	case s.Obstacle == placement.Cordoned, s.Obstacle == placement.NotReady:
		return finding.Advise("Bring the other nodes back first:", "kubectl get nodes")
	case s.Obstacle == placement.TopologySpread:
		return finding.Advise("Give the topology spread constraint nodeTaintsPolicy: Honor, so that it leaves a cordoned node out:", editCommand(s.Workload))
	case s.Obstacle == placement.VolumeAffinity && s.Workload.Stateful && slices.ContainsFunc(s.Successor.Volumes, d.Placement.TiedToNode):
		return finding.Advise("Move a replica to another node first. This shows which, and what it would cost:",
			finding.Command("holdpoint", "rebalance", "-n", b.Namespace)).
			Then("Or, if the workload can stand losing all its replicas on the node at once, raise the budget:", b.edit())
	}
	return finding.Advise("Add a node that the pod can use, or loosen its selectors, tolerations or anti-affinity:",
		"kubectl get nodes --show-labels", editCommand(s.Workload))
}
