package collectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/eviction"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// maxInstances bounds the evidence that every workload under a budget repeats.
const maxInstances = 8

// overlapping is the pods of one workload that several budgets select. The
// first pod's budgets speak for all.
type overlapping struct {
	pods    []member
	budgets []*cluster.Budget
}

func (o *overlapping) add(m member, budgets []*cluster.Budget) {
	if o.pods = append(o.pods, m); o.budgets == nil {
		o.budgets = budgets
	}
}

func (o *overlapping) hang() *hang {
	h := &hang{cause: causeOverlap, pods: o.pods, structural: true, since: firstCreated(o.pods)}
	var names []string
	for _, budget := range o.budgets {
		names, h.since = append(names, budget.Name), cluster.Latest(h.since, budget.Created)
		h.evidence = append(h.evidence, fmt.Sprintf("budget %s selects %s", budget.Name, cmp.Or(budget.Selector.String(), "every pod in the namespace")))
	}
	h.why = fmt.Sprintf("budgets %s select pod %s together, and the API server evicts no pod that has more than one", finding.List(names), o.pods[0].Name)
	h.remedy = finding.Advise("Keep one of the budgets for these pods. Delete the others or narrow their selectors, at their source:",
		finding.Kubectl(o.budgets[0].Namespace, slices.Concat([]string{"get", "pdb"}, names, []string{"-o", "yaml"})...))
	return h
}

func firstCreated(pods []member) time.Time {
	var first time.Time
	for _, m := range pods {
		first = cluster.Earliest(first, m.Created)
	}
	return first
}

// structuralHang starts a hang that lasts until someone changes the budget. A
// budget that selects nothing is closed too, so it is no older than its pods.
func (g *guarded) structuralHang(c cause, pods []member) *hang {
	return &hang{cause: c, pods: pods, structural: true, since: cluster.Latest(g.Created, g.Changed, firstCreated(g.members))}
}

func (g *guarded) uncomputable(refused []member) *hang {
	h := g.structuralHang(causeStatus, refused)
	h.why = fmt.Sprintf("budget %s cannot be computed, so it allows no eviction", g.Name)
	h.evidence = []string{g.describe(), "the disruption controller says: " + g.SyncFailure}
	h.remedy = g.change("Use a whole number for minAvailable, which does not ask the pods' controller for its size",
		fmt.Sprintf(`{"spec":{"maxUnavailable":null,"minAvailable":%d}}`, max(g.full-1, 0)))
	return h
}

func (g *guarded) unobserved(refused []member) *hang {
	h := g.structuralHang(causeStatus, refused)
	h.why = fmt.Sprintf("the disruption controller has not processed budget %s since it changed, so it allows no eviction", g.Name)
	h.evidence = []string{g.describe(), "its status.observedGeneration is behind metadata.generation"}
	h.remedy = finding.Advise("Check that kube-controller-manager is running, and look at the budget's events:",
		finding.Kubectl(g.Namespace, "describe", "pdb", g.Name))
	return h
}

func (g *guarded) neverAllows(held []member) *hang {
	h := g.structuralHang(causeNever, held)
	h.why = fmt.Sprintf("budget %s never allows an eviction", g.Name)
	h.remedy = g.change("Add a replica where that gives the budget one to spare, or let it allow one disruption", g.allowOne())
	var detail string
	switch {
	case g.MinAvailable == nil && g.MaxUnavailable == nil:
		detail = "without either it expects no pods, and allows nothing"
	case eviction.Scaled(g.Budget) && g.ExpectedPods == 0 && g.members[0].bare():
		detail = "that is measured against the size of the pods' controllers, and they have none"
	default:
		detail = fmt.Sprintf("it needs %s, and selects %d at best", finding.Plural(g.needed, "healthy pod"), g.full)
		if g.MinAvailable != nil && g.MinAvailable.Type == intstr.String {
			detail += "; percentages round up"
		}
	}
	h.evidence = []string{g.describe() + ": " + detail}
	return h
}

// allowOne returns a patch for one disruption. maxUnavailable follows scaling,
// but works only on every pod of a controller that has a size.
func (g *guarded) allowOne() string {
	sized := func(m member) bool { return m.Owner().Group == "apps" && m.Owner().Kind != cluster.KindDaemonSet }
	for w, members := range byWorkload(g.members) {
		if len(members) < len(w.Pods) || !sized(members[0]) {
			return fmt.Sprintf(`{"spec":{"maxUnavailable":null,"minAvailable":%d}}`, max(g.full-1, 0))
		}
	}
	return `{"spec":{"minAvailable":null,"maxUnavailable":1}}`
}

// change says how to alter the budget, through its operator if it has one.
func (g *guarded) change(advice, patch string) finding.Remedy {
	if g.Owner().Kind != "" {
		return finding.Advise(advice+". The budget is an operator's, so change the resource that owns it:", g.edit())
	}
	return finding.Advise(advice+". Do the same at its source, or the change will be undone:",
		finding.Kubectl(g.Namespace, "patch", "pdb", g.Name, "--type", "merge", "-p", patch))
}

// edit opens the budget, or the resource that it is made from.
func (g *guarded) edit() string {
	if g.Owner().Kind == "" {
		return finding.Kubectl(g.Namespace, "edit", "pdb", g.Name)
	}
	return finding.Kubectl(g.Namespace, "edit", strings.TrimSuffix(strings.ToLower(string(g.Owner().Kind))+"."+g.Owner().Group, "."), g.Owner().Name)
}

func (g *guarded) describe() string {
	switch {
	case g.MaxUnavailable != nil:
		return fmt.Sprintf("budget %s has maxUnavailable: %s", g.Name, g.MaxUnavailable)
	case g.MinAvailable != nil:
		return fmt.Sprintf("budget %s has minAvailable: %s", g.Name, g.MinAvailable)
	}
	return fmt.Sprintf("budget %s has neither minAvailable nor maxUnavailable", g.Name)
}

// usedUp is a budget that will allow evictions again when its pods are back.
func (d *drainer) usedUp(g *guarded, refused []member) *hang {
	h := &hang{cause: causeUsedUp, pods: refused, down: g.down, since: cluster.Latest(g.Created, g.Changed)}
	h.why = fmt.Sprintf("budget %s is used up", g.Name)
	h.evidence = []string{fmt.Sprintf("%s: it needs %s and has %d", g.describe(), finding.Plural(g.DesiredHealthy, "healthy pod"), g.CurrentHealthy)}
	if len(g.down) == 0 {
		h.remedy = finding.Advise("Find out which pods the budget misses, or which evictions it still waits for:",
			finding.Kubectl(g.Namespace, "describe", "pdb", g.Name), finding.Kubectl(g.Namespace, "get", "events", "--field-selector", "type=Warning"))
		return h
	}
	shown := make([]cluster.Replica, min(len(g.down), maxInstances))
	for i := range shown {
		shown[i] = g.down[i].Replica
	}
	h.evidence = append(h.evidence, describeDown(shown)...)
	h.remedy = diagnoseRemedy(g.down[0].workload, shown)
	if slices.ContainsFunc(refused, func(m member) bool { return !m.ReadyCondition }) {
		h.why += ", and holds even the pods that are not Ready"
		h.remedy += "\n" + g.change("Or let pods that are unready anyway be evicted", `{"spec":{"unhealthyPodEvictionPolicy":"AlwaysAllow"}}`)
	}
	d.date(h, max(g.slack, 1), g.Created)
	return h
}

// date gives a used-up budget its age, grace and hold. It takes slack pods to
// use it up, so fewer than that may be down without an excuse.
func (d *drainer) date(h *hang, slack int, budgetCreated time.Time) {
	var since []time.Time
	var oldest *cluster.Pod
	started, unexplained := 0, 0
	for _, a := range h.down {
		if a.Pod != nil {
			since = append(since, downSince(a.Replica))
			if oldest == nil || a.Pod.Created.Before(oldest.Created) {
				oldest = a.Pod
			}
		}
		if !starting(a.workload, a.Replica) {
			started++
		}
		if unexplained < slack && !d.Placement.WaitsForCordon(a.workload.Namespace, a.Replica) {
			unexplained++
		}
	}
	// The budget's own condition flips whenever a crash loop turns Ready.
	if slices.SortFunc(since, time.Time.Compare); len(since) >= slack {
		h.since = cluster.Latest(budgetCreated, since[slack-1])
	}
	if oldest != nil {
		h.step = "waiting for pod " + oldest.Name
	}
	if started < min(slack, len(h.down)) {
		h.grace = finding.GraceStarting
	}
	if unexplained < min(slack, len(h.down)) {
		h.hold = finding.HeldByCordon
	}
}
