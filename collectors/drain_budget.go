package collectors

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
)

// maxInstances bounds the evidence that every workload under a budget repeats.
const maxInstances = 8

// budget words what a PodDisruptionBudget does to a drain.
type budget struct{ *disruption.Budget }

func describeOverlap(words *hangWords, h *disruption.Harm) {
	var names []string
	words.Since = firstCreated(h.Pods)
	for _, budget := range h.Overlap {
		names, words.Since = append(names, budget.Name), cluster.Latest(words.Since, budget.Created)
		words.Evidence = append(words.Evidence, fmt.Sprintf("PodDisruptionBudget %s selects %s", budget.Name, cmp.Or(budget.Selector.String(), "every pod in the namespace")))
	}
	words.why = fmt.Sprintf("PodDisruptionBudgets %s select pod %s together, and the API server evicts no pod that has more than one", finding.List(names), h.Pods[0].Name)
	words.Remedy = finding.Advise("Keep one of the budgets for these pods. Delete the others or narrow their selectors, at their source:",
		finding.Kubectl(h.Workload.Namespace, slices.Concat([]string{"get", "pdb"}, names, []string{"-o", "yaml"})...))
}

func firstCreated(pods []disruption.Member) time.Time {
	var first time.Time
	for _, m := range pods {
		first = cluster.Earliest(first, m.Created)
	}
	return first
}

// describeLasting words a hang that lasts until someone changes the budget. A
// budget that selects nothing is closed too, so it is no older than its pods.
func (b budget) describeLasting(words *hangWords, cause disruption.Cause) {
	words.Since = cluster.Latest(b.Created, b.Changed, firstCreated(b.Members))
	switch cause {
	case disruption.Uncomputable:
		words.why = fmt.Sprintf("PodDisruptionBudget %s cannot be computed, so it allows no eviction", b.Name)
		words.Evidence = []string{b.describe(), "the disruption controller says: " + b.SyncFailure}
		words.Remedy = b.change("Use a whole number for minAvailable, which does not ask the pods' controller for its size",
			fmt.Sprintf(`{"spec":{"maxUnavailable":null,"minAvailable":%d}}`, max(b.Full-1, 0)))
	case disruption.Unobserved:
		words.why = fmt.Sprintf("the disruption controller has not processed PodDisruptionBudget %s since it changed, so it allows no eviction", b.Name)
		words.Evidence = []string{b.describe(), "its status.observedGeneration is behind metadata.generation"}
		words.Remedy = finding.Advise("Check that kube-controller-manager is running, and look at the budget's events:",
			finding.Kubectl(b.Namespace, "describe", "pdb", b.Name))
	default:
		words.why = fmt.Sprintf("PodDisruptionBudget %s never allows an eviction", b.Name)
		words.Evidence = []string{b.describe() + ": " + b.whyClosed()}
		words.Remedy = b.change("Add a replica where that gives the budget one to spare, or let it allow one disruption", b.allowOne())
	}
}

func (b budget) whyClosed() string {
	switch {
	case b.MinAvailable == nil && b.MaxUnavailable == nil:
		return "without either it expects no pods, and allows nothing"
	case eviction.Scaled(b.Budget.Budget) && b.ExpectedPods == 0 && b.Members[0].Bare():
		return "that is measured against the size of the pods' controllers, and they have none"
	}
	detail := fmt.Sprintf("it needs %s, and selects %d at best", finding.Plural(b.Needed, "healthy pod"), b.Full)
	if b.MinAvailable != nil && b.MinAvailable.Type == intstr.String {
		detail += "; percentages round up"
	}
	return detail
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
	owner := b.Owner()
	// An operator may hang its budget on a StatefulSet, and writes both from its resource.
	for w := range disruption.ByWorkload(b.Members) {
		if i := slices.IndexFunc(w.Sets, func(set *cluster.Set) bool { return set.Ref() == b.OwnerRef() }); i >= 0 && w.Sets[i].Owner().Kind.IsCustom() {
			owner = w.Sets[i].Owner()
		}
	}
	return finding.Kubectl(b.Namespace, "edit", owner.Kind.ForKubectl(), owner.Name)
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

// describeExhausted words a budget that will allow evictions again when its pods are back.
func (b budget) describeExhausted(words *hangWords, h *disruption.Harm) {
	words.Structural, words.Since = false, cluster.Latest(b.Created, b.Changed)
	words.why = fmt.Sprintf("PodDisruptionBudget %s allows no more evictions", b.Name)
	words.Evidence = []string{fmt.Sprintf("%s: it needs %s and has %d", b.describe(), finding.Plural(b.DesiredHealthy, "healthy pod"), b.CurrentHealthy)}
	if len(b.Missing) == 0 {
		words.Remedy = finding.Advise("Find out which pods the budget misses, or which evictions it still waits for:",
			finding.Kubectl(b.Namespace, "describe", "pdb", b.Name), finding.Kubectl(b.Namespace, "get", "events", "--field-selector", "type=Warning"))
		return
	}
	words.passes = !slices.ContainsFunc(b.Missing, func(m disruption.MissingReplica) bool {
		return m.Pod == nil || !m.Pod.Terminating() && (!m.Pod.NeverReady || m.Pod.Node == "" || m.Pod.Restarts > 0 || m.Pod.Phase != corev1.PodRunning)
	})
	shown := make([]cluster.Replica, min(len(b.Missing), maxInstances))
	for i := range shown {
		shown[i] = b.Missing[i].Replica
	}
	words.Evidence, words.Remedy = append(words.Evidence, describeDown(shown)...), diagnoseRemedy(b.Missing[0].Workload, shown)
	if slices.ContainsFunc(h.Pods, func(m disruption.Member) bool { return !m.ReadyCondition }) {
		words.why += ", and holds even the pods that are not Ready"
		words.Remedy += "\n" + b.change("Or let pods that are unready anyway be evicted", `{"spec":{"unhealthyPodEvictionPolicy":"AlwaysAllow"}}`)
	}
	// The hang lasts just as long as these are down, if they are all the workload's own.
	if h.Workload.Stateful && !slices.ContainsFunc(b.Missing, func(m disruption.MissingReplica) bool { return m.Workload != h.Workload }) {
		for _, missing := range b.Missing {
			words.Replicas = append(words.Replicas, missing.Name)
		}
	}
	b.date(words, h.Workload)
}

// date gives a used-up budget its age and grace. It takes as many pods as its slack
// to use it up, so fewer than that may be down without an excuse.
func (b budget) date(words *hangWords, w *cluster.Workload) {
	var since []time.Time
	var oldest *cluster.Pod
	slack, started := max(b.Slack, 1), 0
	for _, missing := range b.Missing {
		if missing.Pod != nil {
			since = append(since, downSince(missing.Replica))
			if oldest == nil || missing.Pod.Created.Before(oldest.Created) {
				oldest = missing.Pod
			}
		}
		if !starting(missing.Workload, missing.Replica) {
			started++
		}
	}
	// The budget's own condition flips whenever a crash loop turns Ready.
	if slices.SortFunc(since, time.Time.Compare); len(since) >= slack {
		words.Since = cluster.Latest(b.Created, since[slack-1])
	}
	// The engine follows a stateful workload's progress itself.
	if oldest != nil && !w.Stateful {
		words.Milestones = []string{"waiting for pod " + oldest.Name}
	}
	if started < min(slack, len(b.Missing)) {
		words.Grace = finding.GraceStarting
	}
}
