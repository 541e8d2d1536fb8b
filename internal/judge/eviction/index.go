package eviction

import "github.com/holdpoint/holdpoint/internal/cluster"

// maxBudgets bounds the budgets found for one pod. Two already refuse it.
const maxBudgets = 6

// Index finds the budgets that select a pod.
type Index struct {
	*cluster.SelectorIndex[*cluster.Budget]
}

// NewIndex indexes budgets.
func NewIndex(budgets []*cluster.Budget) *Index {
	return &Index{cluster.NewSelectorIndex(budgets, maxBudgets)}
}

// Ask answers an eviction of a pod now.
func (x *Index) Ask(pod *cluster.Pod) Answer { return Ask(pod, x.Selecting(pod)) }
