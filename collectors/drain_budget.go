package collectors

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
)

// maxInstances bounds the evidence that every workload under a budget repeats.
const maxInstances = 8

// budget words what a PodDisruptionBudget does to a drain.
type budget struct{ *disruption.Budget }

func blockedByOverlap(o disruption.Overlap) *blockedDrain {
	blocked := &blockedDrain{cause: causeOverlap, pods: o.Pods, structural: true, since: firstCreated(o.Pods)}
	var names []string
	for _, budget := range o.Budgets {
		names, blocked.since = append(names, budget.Name), cluster.Latest(blocked.since, budget.Created)
		blocked.evidence = append(blocked.evidence, fmt.Sprintf("PodDisruptionBudget %s selects %s", budget.Name, cmp.Or(budget.Selector.String(), "every pod in the namespace")))
	}
	blocked.why = fmt.Sprintf("PodDisruptionBudgets %s select pod %s together, and the API server evicts no pod that has more than one", finding.List(names), o.Pods[0].Name)
	blocked.remedy = finding.Advise("Keep one of the budgets for these pods. Delete the others or narrow their selectors, at their source:",
		finding.Kubectl(o.Budgets[0].Namespace, slices.Concat([]string{"get", "pdb"}, names, []string{"-o", "yaml"})...))
	return blocked
}

func firstCreated(pods []disruption.Member) time.Time {
	var first time.Time
	for _, m := range pods {
		first = cluster.Earliest(first, m.Created)
	}
	return first
}

// lastingBlock starts a hang that lasts until someone changes the budget. A
// budget that selects nothing is closed too, so it is no older than its pods.
func (b budget) lastingBlock(c cause, pods []disruption.Member) *blockedDrain {
	return &blockedDrain{cause: c, pods: pods, structural: true, since: cluster.Latest(b.Created, b.Changed, firstCreated(b.Members))}
}

func (b budget) uncomputable(refused []disruption.Member) *blockedDrain {
	blocked := b.lastingBlock(causeStatus, refused)
	blocked.why = fmt.Sprintf("PodDisruptionBudget %s cannot be computed, so it allows no eviction", b.Name)
	blocked.evidence = []string{b.describe(), "the disruption controller says: " + b.SyncFailure}
	blocked.remedy = b.change("Use a whole number for minAvailable, which does not ask the pods' controller for its size",
		fmt.Sprintf(`{"spec":{"maxUnavailable":null,"minAvailable":%d}}`, max(b.Full-1, 0)))
	return blocked
}

func (b budget) unobserved(refused []disruption.Member) *blockedDrain {
	blocked := b.lastingBlock(causeStatus, refused)
	blocked.why = fmt.Sprintf("the disruption controller has not processed PodDisruptionBudget %s since it changed, so it allows no eviction", b.Name)
	blocked.evidence = []string{b.describe(), "its status.observedGeneration is behind metadata.generation"}
	blocked.remedy = finding.Advise("Check that kube-controller-manager is running, and look at the budget's events:",
		finding.Kubectl(b.Namespace, "describe", "pdb", b.Name))
	return blocked
}

func (b budget) neverAllows(held []disruption.Member) *blockedDrain {
	blocked := b.lastingBlock(causeNever, held)
	blocked.why = fmt.Sprintf("PodDisruptionBudget %s never allows an eviction", b.Name)
	blocked.remedy = b.change("Add a replica where that gives the budget one to spare, or let it allow one disruption", b.allowOne())
	var detail string
	switch {
	case b.MinAvailable == nil && b.MaxUnavailable == nil:
		detail = "without either it expects no pods, and allows nothing"
	case eviction.Scaled(b.Budget.Budget) && b.ExpectedPods == 0 && b.Members[0].Bare():
		detail = "that is measured against the size of the pods' controllers, and they have none"
	default:
		detail = fmt.Sprintf("it needs %s, and selects %d at best", finding.Plural(b.Needed, "healthy pod"), b.Full)
		if b.MinAvailable != nil && b.MinAvailable.Type == intstr.String {
			detail += "; percentages round up"
		}
	}
	blocked.evidence = []string{b.describe() + ": " + detail}
	return blocked
}

// allowOne returns a patch for one disruption. maxUnavailable follows scaling,
// but works only on every pod of a controller that has a size.
func (b budget) allowOne() string {
	sized := func(m disruption.Member) bool { return m.Owner().Kind.Group() == "apps" && !m.OfDaemonSet() }
	for w, members := range disruption.ByWorkload(b.Members) {
		if !selectsWholeControllers(w, members) || !sized(members[0]) {
			return fmt.Sprintf(`{"spec":{"maxUnavailable":null,"minAvailable":%d}}`, max(b.Full-1, 0))
		}
	}
	return `{"spec":{"minAvailable":null,"maxUnavailable":1}}`
}

// selectsWholeControllers reports whether no pod outside members has the
// controller of one of them.
func selectsWholeControllers(w *cluster.Workload, members []disruption.Member) bool {
	controllers := map[cluster.Owner]bool{}
	for _, m := range members {
		controllers[m.Owner()] = true
	}
	pods := 0
	for _, pod := range w.Pods {
		if controllers[pod.Owner()] {
			pods++
		}
	}
	return pods == len(members)
}

// change says how to alter the budget, through its operator if it has one.
func (b budget) change(advice, patch string) finding.Remedy {
	if b.Owner().Kind != "" {
		return finding.Advise(advice+". The budget is an operator's, so change the resource that owns it:", b.edit())
	}
	return finding.Advise(advice+". Do the same at its source, or the change will be undone:",
		finding.Kubectl(b.Namespace, "patch", "pdb", b.Name, "--type", "merge", "-p", patch))
}

// edit opens the budget, or the resource that it is made from.
func (b budget) edit() string {
	if b.Owner().Kind == "" {
		return finding.Kubectl(b.Namespace, "edit", "pdb", b.Name)
	}
	return finding.Kubectl(b.Namespace, "edit", b.Owner().Kind.ForKubectl(), b.Owner().Name)
}

func (b budget) describe() string {
	switch {
	case b.MaxUnavailable != nil:
		return fmt.Sprintf("PodDisruptionBudget %s has maxUnavailable: %s", b.Name, b.MaxUnavailable)
	case b.MinAvailable != nil:
		return fmt.Sprintf("PodDisruptionBudget %s has minAvailable: %s", b.Name, b.MinAvailable)
	}
	return fmt.Sprintf("PodDisruptionBudget %s has neither minAvailable nor maxUnavailable", b.Name)
}

// exhausted is a budget that will allow evictions again when its pods are back.
func (d *drainCheck) exhausted(b budget, refused []disruption.Member) *blockedDrain {
	blocked := &blockedDrain{cause: causeExhausted, pods: refused, down: b.Missing, since: cluster.Latest(b.Created, b.Changed)}
	blocked.why = fmt.Sprintf("PodDisruptionBudget %s allows no more evictions", b.Name)
	blocked.evidence = []string{fmt.Sprintf("%s: it needs %s and has %d", b.describe(), finding.Plural(b.DesiredHealthy, "healthy pod"), b.CurrentHealthy)}
	if len(b.Missing) == 0 {
		blocked.remedy = finding.Advise("Find out which pods the budget misses, or which evictions it still waits for:",
			finding.Kubectl(b.Namespace, "describe", "pdb", b.Name), finding.Kubectl(b.Namespace, "get", "events", "--field-selector", "type=Warning"))
		return blocked
	}
	shown := make([]cluster.Replica, min(len(b.Missing), maxInstances))
	for i := range shown {
		shown[i] = b.Missing[i].Replica
	}
	blocked.evidence = append(blocked.evidence, describeDown(shown)...)
	blocked.remedy = diagnoseRemedy(b.Missing[0].Workload, shown)
	if slices.ContainsFunc(refused, func(m disruption.Member) bool { return !m.ReadyCondition }) {
		blocked.why += ", and holds even the pods that are not Ready"
		blocked.remedy += "\n" + b.change("Or let pods that are unready anyway be evicted", `{"spec":{"unhealthyPodEvictionPolicy":"AlwaysAllow"}}`)
	}
	d.date(blocked, max(b.Slack, 1), b.Created)
	return blocked
}

// date gives a used-up budget its age, grace and hold. It takes slack pods to
// use it up, so fewer than that may be down without an excuse.
func (d *drainCheck) date(blocked *blockedDrain, slack int, budgetCreated time.Time) {
	var since []time.Time
	var oldest *cluster.Pod
	started, unexplained := 0, 0
	for _, a := range blocked.down {
		if a.Pod != nil {
			since = append(since, downSince(a.Replica))
			if oldest == nil || a.Pod.Created.Before(oldest.Created) {
				oldest = a.Pod
			}
		}
		if !starting(a.Workload, a.Replica) {
			started++
		}
		if unexplained < slack && !d.Placement.WaitsForCordon(a.Workload.Namespace, a.Replica) {
			unexplained++
		}
	}
	// The budget's own condition flips whenever a crash loop turns Ready.
	if slices.SortFunc(since, time.Time.Compare); len(since) >= slack {
		blocked.since = cluster.Latest(budgetCreated, since[slack-1])
	}
	if oldest != nil {
		blocked.step = "waiting for pod " + oldest.Name
	}
	if started < min(slack, len(blocked.down)) {
		blocked.grace = finding.GraceStarting
	}
	if unexplained < min(slack, len(blocked.down)) {
		blocked.hold = v1.HeldByCordon
	}
}
