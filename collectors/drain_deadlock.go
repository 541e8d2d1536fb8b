package collectors

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
)

func (in *Input) describeDeadlock(words *hangWords, h *disruption.Harm) {
	deadlock, first := h.Deadlock, h.Deadlock.Stranded[0]
	holder, rule := describeHold(deadlock.Hold)
	words.why = fmt.Sprintf("once evicted, pod %s has nowhere to go, and %s waits for it before it lets pod %s follow", first.Name, holder, h.Pods[0].Name)
	words.Since, words.Evidence, words.Remedy = deadlockedSince(deadlock), []string{rule}, in.deadlockRemedy(deadlock)
	for _, d := range slices.Concat(deadlock.Stranded, deadlock.Left) {
		if d.Primary && d.Budget != nil && !d.Budget.Selector.Matches(d.Pod.Labels) {
			words.why = "the primary becomes a replica at the switchover, and " + words.why
		}
	}
	for _, d := range deadlock.Stranded[:min(len(deadlock.Stranded), maxInstances)] {
		words.Evidence = append(words.Evidence, in.describeStranded(d))
	}
	switch {
	case first.Earlier && first.From != nil && !slices.Contains(h.Nodes, first.From.Name):
		words.why = fmt.Sprintf("pod %s has not come back from an earlier wave, and %s waits for it before it lets pod %s follow", first.Name, holder, h.Pods[0].Name)
		words.Remedy = finding.Advise("Bring that pod back before this wave, on a node and a volume that it can use:",
			finding.Kubectl(first.Workload.Namespace, "describe", "pod", first.Name))
	case deadlock.Begun():
		words.Remedy = finding.Advise("Stop the drain, and let the evicted pod back:", finding.Command("kubectl", "uncordon", h.Nodes[0])).And(words.Remedy)
	}
	if deadlock.Certainty == disruption.MayComeBack {
		words.Evidence = append(words.Evidence, "a node added for the upgrade would resolve it, as would an autoscaler or preemption; none shows in the objects")
	}
}

// describeHold names what waits, and says why it does.
func describeHold(hold disruption.Hold) (holder, rule string) {
	switch b := (budget{hold.Budget}); hold.By {
	case disruption.ByGuard:
		return "Holdpoint's guard", fmt.Sprintf("the guard lets the %d replicas%s leave only in turn", hold.Group.Desired, hold.Group.Of())
	case disruption.BySystem:
		return "its own system", fmt.Sprintf("the system holds the replicas%s back, as the group %s", hold.Group.Of(), hold.Group.DescribeNeed())
	case disruption.ByOperator:
		return "its operator", b.describe() + ", and the operator takes the pods past it one at a time"
	default:
		return "PodDisruptionBudget " + b.Name, fmt.Sprintf("%s, which lets %s be away at a time", b.describe(), finding.Plural(b.Slack, "pod"))
	}
}

// deadlockedSince is when the last of the pods came, or the budget did.
func deadlockedSince(deadlock *disruption.Deadlock) time.Time {
	var since time.Time
	if deadlock.Budget != nil {
		since = deadlock.Budget.Created
	}
	for _, d := range slices.Concat(deadlock.Stranded, deadlock.Left) {
		if d.Node() != "" {
			since = cluster.Latest(since, d.Pod.Created, d.Pod.Scheduled)
		}
	}
	return since
}

func (in *Input) describeStranded(d *disruption.Departure) string {
	node := d.Node()
	if d.From != nil {
		node = d.From.Name
	}
	return fmt.Sprintf("pod %s cannot leave node %s: %s", d.Name, node, in.WhyStranded(d))
}

func (in *Input) deadlockRemedy(deadlock *disruption.Deadlock) finding.Remedy {
	remedy, d := in.strandedRemedy(deadlock), deadlock.Stranded[0]
	if deadlock.By == disruption.ByGuard {
		return remedy.Then("Or open the guard for this workload, so that its replicas on the node go down together:",
			finding.Command("holdpoint", "waive", d.Workload.Address.String(), "--for", "4h", "--why", "REASON"))
	}
	return remedy
}

func (in *Input) strandedRemedy(deadlock *disruption.Deadlock) finding.Remedy {
	d := deadlock.Stranded[0]
	isPinned := d.Obstacle == placement.VolumeAffinity && slices.ContainsFunc(d.Successor.Volumes, in.Placement.TiedToNode)
	switch {
	case d.Pod != nil && d.Pod.Owner().Kind == "":
		return finding.Advise("Run the pods under a controller, or create them on other nodes before the drain:",
			finding.Kubectl(d.Workload.Namespace, "get", "pod", d.Name, "-o", "yaml"))
	case d.Obstacle == placement.Cordoned, d.Obstacle == placement.NotReady:
		return finding.Advise("Bring the other nodes back first:", "kubectl get nodes")
	case d.Obstacle == placement.TopologySpread:
		return finding.Advise("Give the topology spread constraint nodeTaintsPolicy: Honor, so that it leaves a cordoned node out:", editCommand(d.Workload, d.Replica))
	case isPinned && deadlock.By == disruption.ByBudget:
		return pinnedDeadlockRemedy(budget{deadlock.Budget}, deadlock)
	case isPinned:
		return finding.Advise("Rebuild a replica on a new volume on another node. That deletes its copy of the data. The steps:",
			finding.Command("holdpoint", "explain", string(finding.WorkloadSinglePointOfFailure)))
	case d.Obstacle == placement.VolumeAffinity:
		return relocate.NodeFor(in.Placement, d.Successor)
	}
	return finding.Advise("Add a node that the pod can use, or loosen its selectors, tolerations or anti-affinity:",
		"kubectl get nodes --show-labels", editCommand(d.Workload, d.Replica))
}

// pinnedDeadlockRemedy offers the budget first, as that loses no data, unless a
// group is known to need one of the pods.
func pinnedDeadlockRemedy(b budget, deadlock *disruption.Deadlock) finding.Remedy {
	var names []string
	for _, d := range slices.Concat(deadlock.Stranded, deadlock.Left) {
		names = append(names, d.Name)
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
