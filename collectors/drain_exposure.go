package collectors

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// judgeExposure observes the groups that nothing keeps up when nodes are drained
// without waiting for one another.
func (d *drainCheck) judgeExposure(w *cluster.Workload) {
	if d.Snapshot.OneNode() || d.Guards(w) || w.Lacks(cluster.PartSets|cluster.PartPods|cluster.PartGroups) {
		return
	}
	isProtected := func(member cluster.Replica) bool { return d.isProtected(w, member) }
	var exposures []*disruption.Exposure
	for i := range w.Groups {
		if g := &w.Groups[i]; needsBudget(g) {
			if exposure := d.Exposure(w, g, isProtected); exposure != nil {
				exposures = append(exposures, exposure)
			}
		}
	}
	if exposures == nil {
		return
	}
	replaced := d.replacedNodeOf(exposures)
	knowsBudgets := d.Snapshot.Coverage.Has(cluster.KindBudget)
	// A dump that holds no budget may just have left them out.
	if !knowsBudgets && replaced == "" {
		return
	}

	o := observe(w, finding.BudgetMissing)
	// It refuses no node: whoever asks before each drain needs no budget.
	o.Structural, o.Nodes, o.Advisory = true, []string{}, replaced == "" || !knowsBudgets
	o.Message = describeExposure(exposures[0])
	for i, exposure := range exposures {
		if i > 0 {
			o.Evidence = append(o.Evidence, describeExposure(exposure))
		}
		for _, surveyed := range exposure.Budgets {
			o.Evidence = append(o.Evidence, fmt.Sprintf("%s, which lets %s go", budget{surveyed}.describe(), finding.Plural(surveyed.Slack, "pod")))
		}
		o.Evidence = append(o.Evidence, "pods "+finding.List(replicaNames(exposure.Together))+" may be evicted together")
	}
	if replaced != "" {
		o.Evidence = append(o.Evidence, fmt.Sprintf("an upgrade waits only for PodDisruptionBudgets before it replaces node %s%s", replaced, d.whyReplaced(replaced)))
	}
	if !knowsBudgets {
		o.Evidence = append(o.Evidence, "the input holds no PodDisruptionBudget at all, so it may have left this workload's out")
	}
	o.Since, o.Remedy = exposedSince(w, exposures), d.budgetRemedy(w, exposures).And(d.guardRemedy(w))
	d.result.Observe(o)
}

// needsBudget is true of a group with data that is known to need more than any
// one member, or to have a primary, and that has a member to spare.
func needsBudget(g *cluster.Group) bool {
	hasPrimary := slices.ContainsFunc(g.Members, func(r cluster.Replica) bool { return r.Primary })
	if g.Tolerates.AllButOne() && !hasPrimary {
		return false
	}
	return slices.ContainsFunc(g.Members, cluster.Replica.KeepsData) && g.UpWithout(g.Members[:1])
}

// isProtected reports whether a hook or a webhook of the member's own system
// holds it back while its group cannot spare it.
func (d *drainCheck) isProtected(w *cluster.Workload, member cluster.Replica) bool {
	return slices.ContainsFunc(d.Systems.Protections(w, member), func(p *systems.Protection) bool {
		if p.Helper.IsSet() && !d.isRunning(p.Helper) {
			return false
		}
		return p.SelectedBy == "" || systems.AnySelects(d.Snapshot, p.SelectedBy, w.Namespace, member.Labels())
	})
}

// replacedNodeOf returns a node of an exposed member that an upgrade replaces, or "".
func (d *drainCheck) replacedNodeOf(exposures []*disruption.Exposure) string {
	for _, exposure := range exposures {
		for _, member := range exposure.Group.Members {
			if node := member.Node(); node != "" && d.Replaces(d.Snapshot.Node(node)) {
				return node
			}
		}
	}
	return ""
}

func describeExposure(exposure *disruption.Exposure) string {
	g := exposure.Group
	lets := "With no PodDisruptionBudget, drains can take"
	switch names := budgetNames(exposure.Budgets); {
	case len(names) == 1:
		lets = "PodDisruptionBudget " + names[0] + " lets drains take"
	case len(names) > 1:
		lets = "PodDisruptionBudgets " + finding.List(names) + " together let drains take"
	}
	return fmt.Sprintf("%s %d of the %d replicas%s down at once, and the group %s.", lets, len(exposure.Together), g.Desired, g.Of(), g.DescribeNeed())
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
func exposedSince(w *cluster.Workload, exposures []*disruption.Exposure) time.Time {
	var since time.Time
	for _, set := range w.Sets {
		since = cluster.Earliest(since, set.Created)
	}
	for _, pod := range w.Pods {
		since = cluster.Earliest(since, pod.Created)
	}
	for _, b := range exposures[0].Budgets {
		since = cluster.Latest(since, b.Created)
	}
	return since
}
