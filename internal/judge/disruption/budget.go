package disruption

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
)

// MissingReplica is a replica that a budget would count if it were Ready.
type MissingReplica struct {
	cluster.Replica
	Workload *cluster.Workload
}

// Budget is a PodDisruptionBudget with the pods that it selects.
type Budget struct {
	*cluster.Budget
	// Members are in workload order.
	Members []Member
	Missing []MissingReplica
	// Full is how many pods the budget counts when all is well, Needed how many
	// it insists on, and Slack how many it then lets go.
	Full, Needed, Slack int
}

type budgetSurvey struct {
	all       []*Budget
	ofPod     map[*cluster.Pod][]*Budget
	ofMissing map[podKey]*Budget
}

// AskBudgets returns what the API server would say to a pod's eviction now, and the
// budgets that select it. A manifest has no status to go by, and is left out.
func (v *View) AskBudgets(pod *cluster.Pod) (eviction.Answer, []*cluster.Budget) {
	budgets := slices.DeleteFunc(v.budgetIndex().Selecting(pod), eviction.Blank)
	return eviction.Ask(pod, budgets), budgets
}

// Budgets returns the budgets that select a pod. The caller must not change them.
func (v *View) Budgets() []*Budget { return v.budgets().all }

// BudgetsOver returns the budgets that select the pod of any of some replicas.
func (v *View) BudgetsOver(replicas []cluster.Replica) []*Budget {
	var budgets []*Budget
	for _, replica := range replicas {
		for _, budget := range v.budgetsOfPod(replica.Pod) {
			if !slices.Contains(budgets, budget) {
				budgets = append(budgets, budget)
			}
		}
	}
	return budgets
}

func (v *View) budgetsOfPod(pod *cluster.Pod) []*Budget { return v.budgets().ofPod[pod] }

// budgetOfReplica returns the budget that selects a replica or, if it is away, waits
// for it. The result may be nil.
func (v *View) budgetOfReplica(w *cluster.Workload, replica cluster.Replica) *Budget {
	if budgets := v.budgetsOfPod(replica.Pod); budgets != nil {
		return budgets[0]
	}
	return v.budgets().ofMissing[podKey{w, replica.Name}]
}

// budgetOfReplicas returns the first open budget over a workload's pods, or nil.
func (v *View) budgetOfReplicas(w *cluster.Workload) *Budget {
	for _, replica := range w.Replicas {
		if b := v.budgetOfReplica(w, replica); b != nil && b.Slack > 0 {
			return b
		}
	}
	return nil
}

func (v *View) surveyBudgets() budgetSurvey {
	survey := budgetSurvey{ofPod: map[*cluster.Pod][]*Budget{}, ofMissing: map[podKey]*Budget{}}
	surveyed := make(map[*cluster.Budget]*Budget, len(v.Snapshot.Budgets()))
	for m, record := range selected(v.Workloads, v.budgetIndex()) {
		if surveyed[record] == nil {
			surveyed[record] = &Budget{Budget: record}
			survey.all = append(survey.all, surveyed[record])
		}
		budget := surveyed[record]
		budget.Members, survey.ofPod[m.Pod] = append(budget.Members, m), append(survey.ofPod[m.Pod], budget)
	}
	var known answers[readiness]
	for _, budget := range survey.all {
		budget.count(&known, v.Snapshot.FromFiles)
		for _, missing := range budget.Missing {
			survey.ofMissing[podKey{missing.Workload, missing.Name}] = budget
		}
	}
	return survey
}

// readiness is how many of a workload's pods a budget would count as healthy,
// and its replicas that it would not.
type readiness struct {
	healthy int
	down    []cluster.Replica
}

func readinessOf(w *cluster.Workload) readiness {
	var r readiness
	for _, pod := range w.Pods {
		if eviction.Counts(pod) {
			r.healthy++
		}
	}
	for _, replica := range w.Replicas {
		if replica.Pod == nil || !eviction.Counts(replica.Pod) {
			r.down = append(r.down, replica)
		}
	}
	return r
}

// count works out what the budget allows at best. That takes the spec and the
// workloads, since the status forgets a pod as soon as it is missing.
func (b *Budget) count(known *answers[readiness], fromFiles bool) {
	healthy, retired, selectsWholeWorkloads := 0, 0, true
	for w, members := range ByWorkload(b.Members) {
		counted := 0
		for _, m := range members {
			switch {
			case eviction.Counts(m.Pod):
				counted++
			case slices.Contains(w.Retired, m.Pod):
				retired++
			case m.keepsItsPlace():
				replica, _ := m.Replica()
				b.Missing = append(b.Missing, MissingReplica{replica, w})
			}
		}
		r := known.of(w, readinessOf)
		b.addUnselected(w, r.down, counted == r.healthy)
		healthy += counted
		selectsWholeWorkloads = selectsWholeWorkloads && counted == r.healthy
	}
	b.Full = healthy + len(b.Missing)
	if eviction.Blank(b.Budget) {
		b.Budget = eviction.Compute(b.Budget, b.expectedWithoutStatus(), healthy)
	}
	if fromFiles {
		// A dump may hold only some of the pods that the controller counted.
		b.Full = max(b.Full, b.CurrentHealthy)
	}
	expected := b.Full
	if eviction.Scaled(b.Budget) {
		expected = b.ExpectedPods
		// The controllers' size leaves out a surge, and includes what is missing.
		if selectsWholeWorkloads && expected > 0 && !slices.ContainsFunc(b.Members, Member.Bare) {
			b.Full = expected - retired
		}
	}
	best := eviction.Compute(b.Budget, expected, b.Full)
	b.Needed, b.Slack = best.DesiredHealthy, best.DisruptionsAllowed
}

// addUnselected adds the replicas that are missing, or that will get the
// budget's labels from their operator once they are up.
func (b *Budget) addUnselected(w *cluster.Workload, down []cluster.Replica, selectsAllReady bool) {
	for _, replica := range down {
		if replica.Pod != nil && b.Selector.Matches(replica.Pod.Labels) {
			continue
		}
		if !b.selectsSiblingOf(w, replica) {
			continue
		}
		if selectsAllReady || replica.Set == nil || b.Selector.Matches(replica.Labels()) {
			b.Missing = append(b.Missing, MissingReplica{replica, w})
		}
	}
}

// selectsSiblingOf is false of a replica whose controller has no pod under the
// budget, and whose labels are not the budget's: a workload can join controllers
// that have a budget each.
func (b *Budget) selectsSiblingOf(w *cluster.Workload, replica cluster.Replica) bool {
	if replica.Set == nil && replica.Pod == nil {
		// Outside a StatefulSet, a missing pod is known by its groups.
		return slices.ContainsFunc(b.Members, func(m Member) bool { return m.Workload == w && sharesGroup(w, m.Name, replica.Name) })
	}
	if replica.Set == nil || b.Selector.Matches(replica.Labels()) {
		return true
	}
	return slices.ContainsFunc(b.Members, func(m Member) bool { return m.Owner().UID == replica.Set.UID })
}

func sharesGroup(w *cluster.Workload, pod, other string) bool {
	return slices.ContainsFunc(w.GroupsOf(pod), func(g *cluster.Group) bool { return slices.Contains(w.GroupsOf(other), g) })
}

// expectedWithoutStatus stands in for status.expectedPods.
func (b *Budget) expectedWithoutStatus() int {
	if eviction.Scaled(b.Budget) && !slices.ContainsFunc(b.Members, func(m Member) bool { return !m.Bare() }) {
		return 0
	}
	return b.Full
}

// isClosed reports whether the budget allows no eviction even when all its pods are Ready.
func (b *Budget) isClosed() bool {
	operatorIsAddingPods := b.Owner().Kind != "" && b.Needed > b.Full && len(b.Missing) > 0
	return b.Slack <= 0 && !operatorIsAddingPods
}

func (b *Budget) refuses(m Member) bool {
	return eviction.Ask(m.Pod, []*cluster.Budget{b.Budget}) != eviction.Allowed
}
