package collectors

import (
	"fmt"
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
)

// deadlocks returns a blocked drain for each node, so that each names its own pods.
func (d *drainCheck) deadlocks(b budget) []*blockedDrain {
	var all []*blockedDrain
	for _, deadlock := range d.Deadlocks(b.Budget) {
		all = append(all, d.blockedByDeadlock(b, deadlock))
	}
	return all
}

func (d *drainCheck) blockedByDeadlock(b budget, deadlock *disruption.Deadlock) *blockedDrain {
	rule := fmt.Sprintf("%s, which lets %s be away at a time", b.describe(), finding.Plural(b.Slack, "pod"))
	blocked := d.deadlockUnder("PodDisruptionBudget "+b.Name, rule, deadlock, d.deadlockRemedy(b, deadlock))
	blocked.since = cluster.Latest(blocked.since, b.Created)
	return blocked
}

// deadlockUnder words a deadlock. holder is what waits, and rule says why it does.
func (d *drainCheck) deadlockUnder(holder, rule string, deadlock *disruption.Deadlock, remedy finding.Remedy) *blockedDrain {
	blocked := &blockedDrain{
		cause: causeDeadlock, structural: true, doubtful: deadlock.Certainty == disruption.MayComeBack, since: deadlockedSince(deadlock),
		pods: slices.SortedStableFunc(slices.Values(deadlock.Left), func(a, b disruption.Member) int { return a.Workload.Compare(b.Workload.Ref) }),
		why: fmt.Sprintf("once evicted, pod %s has nowhere to go, and %s waits for it before it lets pod %s follow",
			deadlock.Stranded[0].Name, holder, deadlock.Left[0].Name),
		evidence: []string{rule}, remedy: remedy,
	}
	for _, s := range deadlock.Stranded[:min(len(deadlock.Stranded), maxInstances)] {
		blocked.evidence = append(blocked.evidence, d.describeStranded(s, deadlock.Node))
	}
	switch deadlock.Certainty {
	case disruption.AwaitsOtherNode:
		blocked.hold = v1.HeldByCordon
	case disruption.MayComeBack:
		blocked.evidence = append(blocked.evidence, "a node added for the upgrade would resolve it, as would an autoscaler or preemption; none shows in the objects")
	default:
	}
	if deadlock.Begun {
		blocked.remedy = finding.Advise("Stop the drain, and let the evicted pod back:", finding.Command("kubectl", "uncordon", deadlock.Node.Name)).And(blocked.remedy)
	}
	return blocked
}

// deadlockedSince is when the last of the pods came.
func deadlockedSince(deadlock *disruption.Deadlock) time.Time {
	var since time.Time
	for _, m := range deadlock.Left {
		since = cluster.Latest(since, m.Created, m.Scheduled)
	}
	for _, s := range deadlock.Stranded {
		if s.Node() != "" {
			since = cluster.Latest(since, s.Pod.Created, s.Pod.Scheduled)
		}
	}
	return since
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

func (d *drainCheck) deadlockRemedy(b budget, deadlock *disruption.Deadlock) finding.Remedy {
	switch s := deadlock.Stranded[0]; {
	case s.Pod != nil && s.Pod.Owner().Kind == "":
		return finding.Advise("Run the pods under a controller, or create them on other nodes before the drain:",
			finding.Kubectl(b.Namespace, "get", "pod", s.Name, "-o", "yaml"))
	case s.Obstacle == placement.Cordoned, s.Obstacle == placement.NotReady:
		return finding.Advise("Bring the other nodes back first:", "kubectl get nodes")
	case s.Obstacle == placement.TopologySpread:
		return finding.Advise("Give the topology spread constraint nodeTaintsPolicy: Honor, so that it leaves a cordoned node out:", editCommand(s.Workload))
	case s.Obstacle == placement.VolumeAffinity && slices.ContainsFunc(s.Successor.Volumes, d.Placement.TiedToNode):
		return pinnedDeadlockRemedy(b, deadlock)
	case s.Obstacle == placement.VolumeAffinity:
		return relocate.NodeFor(d.Placement, s.Successor)
	default:
		return finding.Advise("Add a node that the pod can use, or loosen its selectors, tolerations or anti-affinity:",
			"kubectl get nodes --show-labels", editCommand(s.Workload))
	}
}

// pinnedDeadlockRemedy offers the budget first, as that loses no data, unless a
// group is known to need one of the pods.
func pinnedDeadlockRemedy(b budget, deadlock *disruption.Deadlock) finding.Remedy {
	var names []string
	for _, s := range deadlock.Stranded {
		names = append(names, s.Name)
	}
	for _, m := range deadlock.Left {
		names = append(names, m.Name)
	}
	slices.Sort(names)
	needsOne := func(g cluster.Group) bool {
		away := slices.DeleteFunc(slices.Clone(g.Members), func(r cluster.Replica) bool { return !slices.Contains(names, r.Name) })
		// The only replica is down during a drain in any case.
		return g.Desired > 1 && !g.UpWithout(away)
	}
	explain := finding.Command("holdpoint", "explain", string(finding.WorkloadSinglePointOfFailure))
	if slices.ContainsFunc(deadlock.Stranded[0].Workload.Groups, needsOne) {
		return finding.Advise(fmt.Sprintf("Pods %s cannot all be spared, so rebuild one on a new volume on another node. That deletes its copy of the data. The steps:",
			finding.List(names)), explain)
	}
	return finding.Advise(fmt.Sprintf("If the workload can stand pods %s being away together, let the PodDisruptionBudget allow %s:",
		finding.List(names), finding.Plural(len(names), "disruption")), b.edit()).
		Then("If not, rebuild one on a new volume on a node that has none of the budget's pods. That deletes its copy of the data. The steps:", explain)
}
