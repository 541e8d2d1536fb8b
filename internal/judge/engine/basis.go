package engine

import (
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// bases says what the answer for each stateful workload rests on.
func bases(view *disruption.View) []v1.WorkloadBasis {
	var all []v1.WorkloadBasis
	for _, w := range view.Workloads {
		if !w.Stateful {
			continue
		}
		described := v1.WorkloadBasis{Workload: w.Address, System: w.Definition, Groups: make([]v1.Group, len(w.Groups))}
		for i := range w.Groups {
			g := &w.Groups[i]
			described.Groups[i] = v1.Group{Name: finding.Printable(g.Name), Members: g.Desired, Tolerates: g.Tolerates.String()}
		}
		described.Basis, described.Why = basisOf(view, w)
		all = append(all, described)
	}
	return all
}

func basisOf(view *disruption.View, w *cluster.Workload) (basis v1.Basis, why string) {
	system := view.Health.Of(w)
	isAllClear := func(query cluster.Query) bool {
		answer, _ := view.Answers.To(query)
		return answer.Doubt == "" && answer.AboveZero == nil
	}
	switch {
	case slices.ContainsFunc(w.Groups, func(g cluster.Group) bool { return g.Assumed }):
		return v1.BasisAssumed, "no definition, sign or annotation says what it tolerates"
	case slices.ContainsFunc(w.Queries, isAllClear):
		return v1.BasisVerified, "its query says so"
	case system != nil && system.Data.Is == systems.OK && !system.Frozen():
		return v1.BasisVerified, "its operator says so"
	}
	return v1.BasisReadiness, ""
}
