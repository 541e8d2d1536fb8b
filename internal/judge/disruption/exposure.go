package disruption

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Exposure is a group that drains can take down, if they do not wait for one another.
type Exposure struct {
	Group *cluster.Group
	// Together are members that nothing keeps from being evicted at one time.
	Together []cluster.Replica
	// Budgets are those that select a member, and let that happen.
	Budgets []*Budget
}

// Exposure returns nil for a group that its PodDisruptionBudgets keep up whichever
// nodes are drained at once. isProtected says which members their system protects.
func (v *View) Exposure(w *cluster.Workload, g *cluster.Group, isProtected func(cluster.Replica) bool) *Exposure {
	exposure := &Exposure{Group: g, Budgets: v.BudgetsOver(g.Members)}
	evicted := map[*Budget]int{}
	for _, member := range acrossDomains(g.Members) {
		budgets := v.budgetsOfReplica(w, member, exposure.Budgets)
		switch {
		case len(budgets) > 1:
			// The API server evicts no pod that has several.
			continue
		case len(budgets) == 1 && evicted[budgets[0]] >= budgets[0].Slack:
			continue
		case len(budgets) == 1:
			evicted[budgets[0]]++
		}
		exposure.Together = append(exposure.Together, member)
	}
	if g.UpWithout(exposure.Together) {
		return nil
	}
	// The system lets one of the members that it protects go, and holds the others.
	if first := slices.IndexFunc(exposure.Together, isProtected); first >= 0 {
		rest := slices.DeleteFunc(exposure.Together[first+1:], isProtected)
		exposure.Together = exposure.Together[:first+1+len(rest)]
	}
	if g.UpWithout(exposure.Together) {
		return nil
	}
	return exposure
}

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

func (v *View) budgetsOfPod(pod *cluster.Pod) []*Budget {
	if pod == nil {
		return nil
	}
	survey := v.budgets()
	var budgets []*Budget
	for _, record := range survey.index.Selecting(pod) {
		budgets = append(budgets, survey.of[record])
	}
	return budgets
}

// budgetsOfReplica counts a replica that is away under the budget that waits for it.
func (v *View) budgetsOfReplica(w *cluster.Workload, replica cluster.Replica, candidates []*Budget) []*Budget {
	if budgets := v.budgetsOfPod(replica.Pod); budgets != nil || replica.Healthy() {
		return budgets
	}
	for _, budget := range candidates {
		if slices.ContainsFunc(budget.Missing, func(m MissingReplica) bool { return m.Workload == w && m.Name == replica.Name }) {
			return []*Budget{budget}
		}
	}
	return nil
}
