package finding

import (
	"cmp"
	"slices"
)

// Sort puts the findings that matter most first.
func Sort(findings []Finding) {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			CompareVerdicts(a.Verdict(), b.Verdict()),
			compareStates(a.State, b.State),
			a.Compare(b.Key),
		)
	})
}

// compareStates puts first the state that asks for more attention.
func compareStates(a, b State) int {
	order := []State{Firing, Pending, Held, Waived}
	return cmp.Compare(slices.Index(order, a), slices.Index(order, b))
}
