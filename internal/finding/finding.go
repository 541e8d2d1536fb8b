package finding

import (
	"cmp"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// Sort puts the findings that matter most first.
func Sort(findings []v1.Finding) {
	slices.SortFunc(findings, func(a, b v1.Finding) int {
		return cmp.Or(
			CompareVerdicts(a.Verdict(), b.Verdict()),
			compareStates(a.State, b.State),
			a.Compare(b.Key),
		)
	})
}

// compareStates puts first the state that asks for more attention.
func compareStates(a, b v1.State) int {
	order := []v1.State{v1.Firing, v1.Pending, v1.Held, v1.Waived}
	return cmp.Compare(slices.Index(order, a), slices.Index(order, b))
}
