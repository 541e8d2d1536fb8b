package collectors

import (
	"fmt"
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// judgeExposure observes the groups that nothing keeps up when nodes are drained
// without waiting for one another, or when drains have put their members together.
func judgeExposure(in *Input, w *cluster.Workload, result *finding.Result) {
	forecast := in.Forecast(w)
	gathering := slices.IndexFunc(forecast, func(h disruption.Harm) bool { return h.Cause == disruption.Gathered && h.Loss == nil })
	var exposures []*disruption.Harm
	for i := range w.Groups {
		g := &w.Groups[i]
		if exposure := in.Exposure(g); exposure != nil && (needsBudget(g) || (gathering >= 0 && forecast[gathering].Group == g)) {
			exposures = append(exposures, exposure)
		}
	}
	replaced := in.replacedNodeOf(exposures)
	knowsBudgets := in.Snapshot.Coverage.Has(cluster.KindBudget)
	// A dump that holds no budget may just have left them out.
	if exposures == nil || (!knowsBudgets && replaced == "") {
		return
	}
	o := observe(w, finding.BudgetMissing)
	// It refuses no node: whoever asks before each drain needs no budget.
	o.Structural, o.Nodes, o.Advisory = true, []string{}, gathering < 0 && (replaced == "" || !knowsBudgets)
	o.Message = in.describeExposure(exposures[0])
	for i, exposure := range exposures {
		if i > 0 {
			o.Evidence = append(o.Evidence, in.describeExposure(exposure))
		}
		for _, surveyed := range in.BudgetsOver(exposure.Group.Members) {
			o.Evidence = append(o.Evidence, fmt.Sprintf("%s, which lets %s go", budget{surveyed}.describe(), finding.Plural(surveyed.Slack, "pod")))
		}
		o.Evidence = append(o.Evidence, "pods "+finding.List(replicaNames(exposure.Down))+" may be evicted together")
	}
	if gathering >= 0 {
		o.Evidence = append(o.Evidence, whyGathered)
	}
	if replaced != "" {
		o.Evidence = append(o.Evidence, fmt.Sprintf("an upgrade waits only for PodDisruptionBudgets before it replaces node %s%s", replaced, in.whyReplaced(replaced)))
	}
	if !knowsBudgets {
		o.Evidence = append(o.Evidence, "the input holds no PodDisruptionBudget at all, so it may have left this workload's out")
	}
	o.Since, o.Remedy = exposedSince(w, in.BudgetsOver(exposures[0].Group.Members)), in.exposureRemedy(w, exposures)
	if g := exposures[0].Group; g.Guessed() {
		o.Remedy = o.Remedy.And(toleranceRemedy(w, g))
	}
	result.Observe(o)
}

const whyGathered = "every node that the pods can use has one of them, so the first drain puts too many on a node that is drained later"

// describeGathering words what a plan meets once drains have put members together.
func (in *Input) describeGathering(h *disruption.Harm) finding.Observation {
	o := observe(h.Workload, finding.BudgetMissing)
	if h.Kind == v1.CostHang {
		o.Reason = finding.DrainBlocked
		o.Message = fmt.Sprintf("From this wave on, the scheduler may have put pod %s beside pod %s, which can have nowhere else to go. If that goes first, the other waits for it.",
			h.Pods[0].Name, h.Deadlock.Stranded[0].Name)
		o.Remedy = finding.Advise("Give the pods anti-affinity, so that no node comes to hold several:", editCommand(h.Workload, h.Deadlock.Left[0].Replica))
		return o
	}
	pods, need := finding.List(replicaNames(h.Down)), "the group"+h.Group.Of()+" "+h.Group.DescribeNeed()
	o.Message = fmt.Sprintf("From this wave on, the scheduler may have put pods %s on nodes that are drained together, and %s.", pods, need)
	if h.Certain {
		o.Message = fmt.Sprintf("Pods such as %s go down together, and %s: %s.", pods, need, whyGathered)
	}
	o.Remedy = finding.Advise("Give the pods anti-affinity, so that no node comes to hold several:", editCommand(h.Workload, h.Down[0]))
	if exposure := in.Exposure(h.Group); exposure != nil {
		o.Remedy = in.exposureRemedy(h.Workload, []*disruption.Harm{exposure})
	}
	return o
}

// exposureRemedy offers the guard as the second choice. It is the first for a group
// that needs time to settle, which no PodDisruptionBudget waits for.
func (in *Input) exposureRemedy(w *cluster.Workload, exposures []*disruption.Harm) finding.Remedy {
	const guard = "have Holdpoint's guard enforce in this namespace. It holds drains only while Holdpoint runs."
	switch g := exposures[0].Group; {
	case g.Settles:
		return finding.Advise("No PodDisruptionBudget waits for a pod to settle, so "+guard).
			Then("Or keep the pods apart with anti-affinity, and ask Holdpoint before each drain:", editCommand(w, g.Members[0]))
	case in.GuardSuits(w):
		return in.budgetRemedy(w, exposures).Then("Or, if no budget can cover the group, " + guard)
	}
	return in.budgetRemedy(w, exposures)
}

// needsBudget is true of a group that is known to need more than any one member, or to have a primary.
func needsBudget(g *cluster.Group) bool {
	return !g.Tolerates.AllButOne() || slices.ContainsFunc(g.Members, func(r cluster.Replica) bool { return r.Primary })
}

// replacedNodeOf returns a node of an exposed member that an upgrade replaces, or "".
// A group whose needs are a guess does not count.
func (in *Input) replacedNodeOf(exposures []*disruption.Harm) string {
	for _, exposure := range exposures {
		for _, member := range exposure.Group.Members {
			if node := member.Node(); node != "" && in.Replaces(in.Snapshot.Node(node)) && !exposure.Group.Guessed() {
				return node
			}
		}
	}
	return ""
}

func (in *Input) describeExposure(exposure *disruption.Harm) string {
	g := exposure.Group
	lets := "With no PodDisruptionBudget, drains can take"
	switch names := budgetNames(in.BudgetsOver(g.Members)); {
	case len(names) == 1:
		lets = "PodDisruptionBudget " + names[0] + " lets drains take"
	case len(names) > 1:
		lets = "PodDisruptionBudgets " + finding.List(names) + " together let drains take"
	}
	return fmt.Sprintf("%s %d of the %d replicas%s down at once, and the group %s.", lets, len(exposure.Down), g.Desired, g.Of(), g.DescribeNeed())
}

func budgetNames(budgets []*disruption.Budget) []string {
	names := make([]string, len(budgets))
	for i, b := range budgets {
		names[i] = b.Name
	}
	slices.Sort(names)
	return names
}

// exposedSince is when the oldest of the workload was made, or the newest budget.
func exposedSince(w *cluster.Workload, budgets []*disruption.Budget) time.Time {
	var since time.Time
	for _, set := range w.Sets {
		since = cluster.Earliest(since, set.Created)
	}
	for _, pod := range w.Pods {
		since = cluster.Earliest(since, pod.Created)
	}
	for _, b := range budgets {
		since = cluster.Latest(since, b.Created)
	}
	return since
}
