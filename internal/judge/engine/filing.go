package engine

import (
	"cmp"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// filer chooses the workload under which to file a cause that holds up several.
type filer struct {
	gating NamespaceFilter
	rules  finding.Rules
}

// workloadFor returns the first of an observation's workloads for which it counts
// most. A waiver for one workload, or its being outside the gate, then does not
// excuse the cause for the others.
func (f filer) workloadFor(check string, o *finding.Observation) v1.Workload {
	if len(o.AlsoHoldsUp) == 0 {
		return o.Workload
	}
	waiverOf := func(w v1.Workload) *v1.Waiver {
		return f.rules.WaiverOf(v1.Key{Check: check, Reason: o.Reason, Workload: w})
	}
	return slices.MinFunc(append([]v1.Workload{o.Workload}, o.AlsoHoldsUp...), func(a, b v1.Workload) int {
		return cmp.Or(
			disruption.FirstIf(f.gating.Matches(a.Namespace), f.gating.Matches(b.Namespace)),
			cmp.Compare(reachOf(waiverOf(a)), reachOf(waiverOf(b))),
		)
	})
}

// reachOf ranks a waiver, which may be nil, by how much it excuses.
func reachOf(waiver *v1.Waiver) int {
	switch {
	case waiver == nil:
		return 0
	case waiver.GateOnly:
		return 1
	}
	return 2
}
