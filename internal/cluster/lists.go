package cluster

import (
	"iter"
	"slices"
	"sync"
)

// lists are the records of many namespaces together. Most evaluations need only a few
// namespaces, so the long lists are made when they are first asked for.
type lists struct {
	podCount int
	// listed are the namespaces, in order.
	listed         []string
	pods, spanning func() []*Pod
	sets           func() []*StatefulSet
	claims         func() []*Claim
	budgets        func() []*Budget
}

func (s *Snapshot) list(namespaces []string) lists {
	all, podCount := make([]*contents, len(namespaces)), 0
	for i, namespace := range namespaces {
		all[i] = s.in(namespace)
		podCount += len(all[i].pods)
	}
	return lists{
		podCount: podCount,
		listed:   namespaces,
		pods:     join(all, func(c *contents) []*Pod { return c.pods }),
		spanning: join(all, func(c *contents) []*Pod { return c.spanning }),
		sets:     join(all, func(c *contents) []*StatefulSet { return c.sets }),
		claims:   join(all, func(c *contents) []*Claim { return c.claims }),
		budgets:  join(all, func(c *contents) []*Budget { return c.budgets }),
	}
}

func join[T any](all []*contents, listOf func(*contents) []T) func() []T {
	return sync.OnceValue(func() []T {
		pieces := make([][]T, len(all))
		for i, c := range all {
			pieces[i] = listOf(c)
		}
		return slices.Concat(pieces...)
	})
}

// Pods are in the order of their namespaces alone, like the other lists, since sorting
// them would be most of the cost of a Snapshot.
func (s *Snapshot) Pods() []*Pod { return s.pods() }

// PodsSpanningNamespaces are those whose affinity may be about other namespaces' pods.
func (s *Snapshot) PodsSpanningNamespaces() []*Pod { return s.spanning() }

// StatefulSets returns those of every namespace.
func (s *Snapshot) StatefulSets() []*StatefulSet { return s.sets() }

// Claims returns those of every namespace.
func (s *Snapshot) Claims() []*Claim { return s.claims() }

// Budgets returns those of every namespace.
func (s *Snapshot) Budgets() []*Budget { return s.budgets() }

// PodsIn returns the pods of a namespace, in no order.
func (s *Snapshot) PodsIn(namespace string) []*Pod { return s.in(namespace).pods }

// ClaimsIn returns the claims of a namespace, in no order.
func (s *Snapshot) ClaimsIn(namespace string) []*Claim { return s.in(namespace).claims }

// BudgetsIn returns the budgets of a namespace, in no order.
func (s *Snapshot) BudgetsIn(namespace string) []*Budget { return s.in(namespace).budgets }

// CountPods is len(s.Pods()), without making the list.
func (s *Snapshot) CountPods() int { return s.podCount }

// NamespacesWithPods yields those of Pods, in order.
func (s *Snapshot) NamespacesWithPods() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, namespace := range s.listed {
			if len(s.PodsIn(namespace)) > 0 && !yield(namespace) {
				return
			}
		}
	}
}
