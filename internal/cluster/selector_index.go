package cluster

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Selecting is a record that applies to some pods of its namespace.
type Selecting interface {
	Record
	PodSelector() labels.Selector
	// Selects asks the selector, and allocates nothing.
	Selects(pod *Pod) bool
}

// SelectorIndex finds the records that select a pod without trying each in turn. It
// files every record under one label that its pods must have.
type SelectorIndex[T Selecting] struct {
	namespaces map[string]*shelf[T]
	limit      int
}

// shelf is the records of one namespace.
type shelf[T Selecting] struct {
	byKey map[string]*filed[T]
	// loose records require no label: their selectors are empty or negative.
	loose []T
}

// filed is the records filed under one label key.
type filed[T Selecting] struct {
	byValue  map[string][]T
	anyValue []T
}

type label struct{ namespace, key, value string }

// NewSelectorIndex indexes records. limit bounds those found for one pod, since
// thousands that each select everything must not cost pods times records.
func NewSelectorIndex[T Selecting](records []T, limit int) *SelectorIndex[T] {
	sorted := slices.SortedFunc(slices.Values(records), byName)
	demand := make(map[label]int, len(sorted))
	for _, record := range sorted {
		requirements, _ := record.PodSelector().Requirements()
		for _, r := range requirements {
			for _, value := range r.ValuesUnsorted() {
				demand[label{record.Metadata().Namespace, r.Key(), value}]++
			}
		}
	}
	x := &SelectorIndex[T]{namespaces: map[string]*shelf[T]{}, limit: limit}
	for _, record := range sorted {
		// A record with no selector at all selects nothing.
		if requirements, selects := record.PodSelector().Requirements(); selects {
			if x.namespaces[record.Metadata().Namespace] == nil {
				x.namespaces[record.Metadata().Namespace] = &shelf[T]{byKey: map[string]*filed[T]{}}
			}
			x.namespaces[record.Metadata().Namespace].file(record, rarest(record.Metadata().Namespace, requirements, demand))
		}
	}
	return x
}

func byName[T Selecting](a, b T) int { return cmp.Compare(a.Metadata().Name, b.Metadata().Name) }

// rarest picks the required label that the fewest records ask for: a release's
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

func (s *shelf[T]) file(record T, under *labels.Requirement) {
	if under == nil {
		s.loose = append(s.loose, record)
		return
	}
	f := s.byKey[under.Key()]
	if f == nil {
		f = &filed[T]{byValue: map[string][]T{}}
		s.byKey[under.Key()] = f
	}
	if under.Operator() == selection.Exists {
		f.anyValue = append(f.anyValue, record)
	}
	for value := range under.Values() {
		f.byValue[value] = append(f.byValue[value], record)
	}
}

// Selecting returns the records that select a pod, in name order. Of more than
// the limit it returns the first that it finds.
func (x *SelectorIndex[T]) Selecting(pod *Pod) []T {
	s := x.namespaces[pod.Namespace]
	if s == nil {
		return nil
	}
	found := x.appendSelecting(nil, s.loose, pod)
	for key, value := range pod.Labels.All() {
		if f := s.byKey[key]; f != nil {
			found = x.appendSelecting(x.appendSelecting(found, f.byValue[value], pod), f.anyValue, pod)
		}
	}
	slices.SortFunc(found, byName)
	return found
}

func (x *SelectorIndex[T]) appendSelecting(found, candidates []T, pod *Pod) []T {
	for _, record := range candidates {
		if len(found) == x.limit {
			break
		}
		if record.Selects(pod) {
			found = append(found, record)
		}
	}
	return found
}
