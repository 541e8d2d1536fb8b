package eviction

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// maxSelecting bounds the budgets found for one pod. Two already refuse it,
// and thousands that each select everything must not cost pods times budgets.
const maxSelecting = 6

// Index finds the budgets that select a pod without trying each in turn. It
// files every budget under one label that its pods must have.
type Index struct {
	namespaces map[string]*shelf
}

// shelf is the budgets of one namespace.
type shelf struct {
	byKey map[string]*filed
	// loose budgets require no label: their selectors are empty or negative.
	loose []*cluster.Budget
}

// filed is the budgets filed under one label key.
type filed struct {
	byValue  map[string][]*cluster.Budget
	anyValue []*cluster.Budget
}

type label struct{ namespace, key, value string }

// NewIndex indexes budgets.
func NewIndex(budgets []*cluster.Budget) *Index {
	sorted := slices.SortedFunc(slices.Values(budgets), byName)
	demand := make(map[label]int, len(sorted))
	for _, budget := range sorted {
		requirements, _ := budget.Selector.Requirements()
		for _, r := range requirements {
			for _, value := range r.ValuesUnsorted() {
				demand[label{budget.Namespace, r.Key(), value}]++
			}
		}
	}
	x := &Index{namespaces: map[string]*shelf{}}
	for _, budget := range sorted {
		// A budget with no selector at all selects nothing.
		if requirements, selects := budget.Selector.Requirements(); selects {
			if x.namespaces[budget.Namespace] == nil {
				x.namespaces[budget.Namespace] = &shelf{byKey: map[string]*filed{}}
			}
			x.namespaces[budget.Namespace].file(budget, rarest(budget.Namespace, requirements, demand))
		}
	}
	return x
}

func byName(a, b *cluster.Budget) int { return cmp.Compare(a.Name, b.Name) }

// rarest picks the required label that the fewest budgets ask for: a release's
// name, not that of the chart which a thousand releases share.
func rarest(namespace string, requirements labels.Requirements, demand map[label]int) *labels.Requirement {
	var best, exists *labels.Requirement
	least := 0
	for i := range requirements {
		switch r := &requirements[i]; r.Operator() {
		case selection.Equals, selection.DoubleEquals, selection.In:
			shared := 0
			for _, value := range r.ValuesUnsorted() {
				shared += demand[label{namespace, r.Key(), value}]
			}
			if best == nil || shared < least {
				best, least = r, shared
			}
		case selection.Exists:
			exists = r
		default:
		}
	}
	return cmp.Or(best, exists)
}

func (s *shelf) file(budget *cluster.Budget, under *labels.Requirement) {
	if under == nil {
		s.loose = append(s.loose, budget)
		return
	}
	f := s.byKey[under.Key()]
	if f == nil {
		f = &filed{byValue: map[string][]*cluster.Budget{}}
		s.byKey[under.Key()] = f
	}
	if under.Operator() == selection.Exists {
		f.anyValue = append(f.anyValue, budget)
	}
	for value := range under.Values() {
		f.byValue[value] = append(f.byValue[value], budget)
	}
}

// Selecting returns the budgets that select a pod, in name order. Of a great
// many it returns the first few that it finds.
func (x *Index) Selecting(pod *cluster.Pod) []*cluster.Budget {
	s := x.namespaces[pod.Namespace]
	if s == nil {
		return nil
	}
	found := appendSelecting(nil, s.loose, pod)
	for key, value := range pod.Labels.All() {
		if f := s.byKey[key]; f != nil {
			found = appendSelecting(appendSelecting(found, f.byValue[value], pod), f.anyValue, pod)
		}
	}
	slices.SortFunc(found, byName)
	return found
}

// Ask answers an eviction of a pod now.
func (x *Index) Ask(pod *cluster.Pod) Answer { return Ask(pod, x.Selecting(pod)) }

func appendSelecting(found, candidates []*cluster.Budget, pod *cluster.Pod) []*cluster.Budget {
	for _, budget := range candidates {
		if len(found) == maxSelecting {
			break
		}
		// A pointer spares the allocation that boxing the labels would cost.
		if budget.Selector.Matches(&pod.Labels) {
			found = append(found, budget)
		}
	}
	return found
}
