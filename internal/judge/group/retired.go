package group

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// retire takes out the controllers of members that are down for good. An operator that
// frees a failure domain at its first eviction says so in that budget, once the data
// has been copied elsewhere: it leaves the pod out, or allows one more disruption for it.
func (b *builder) retire() {
	if b.system == nil {
		return
	}
	for i := range b.system.Budgets {
		rule := &b.system.Budgets[i]
		if rule.OpensOn != systems.OpensOnFirstEviction {
			continue
		}
		for _, budget := range b.snapshot.BudgetsIn(b.w.Namespace) {
			if rule.Matches(budget) {
				b.retireUnder(budget)
			}
		}
	}
}

func (b *builder) retireUnder(budget *cluster.Budget) {
	var leftOut, allowedFor []*controller
	for _, c := range b.controllers {
		switch {
		case len(c.pods) != 1 || c.pods[0].Healthy():
		case budget.Selector.Matches(c.pods[0].Labels):
			allowedFor = append(allowedFor, c)
		case isLeftOutByName(budget.Selector, c.pods[0].Labels):
			leftOut = append(leftOut, c)
		}
	}
	// With more pods down than it allows for, nothing shows which of them are meant.
	if budget.MaxUnavailable != nil && len(allowedFor) < budget.MaxUnavailable.IntValue() {
		leftOut = append(leftOut, allowedFor...)
	}
	for _, c := range leftOut {
		c.retired, b.w.Retired = true, append(b.w.Retired, c.pods[0])
	}
}

// isLeftOutByName reports whether only a notin keeps a selector from matching.
func isLeftOutByName(selector labels.Selector, podLabels cluster.Labels) bool {
	requirements, selectable := selector.Requirements()
	return selectable && !slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		return r.Operator() != selection.NotIn && !r.Matches(podLabels)
	})
}
