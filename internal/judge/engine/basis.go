package engine

import (
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

// bases says what the answer for each stateful workload rests on.
func bases(view *disruption.View, probes pravega.Probes) []v1.WorkloadBasis {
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
		for _, replica := range w.Replicas {
			if reply := replica.Reply; reply != nil {
				described.Members = append(described.Members, v1.Member{Pod: replica.Name, Outcome: reply.Outcome, Leads: reply.Leads, Why: reply.Why})
			}
		}
		described.Basis, described.Why = basisOf(view, probes, w)
		all = append(all, described)
	}
	return all
}

func basisOf(view *disruption.View, probes pravega.Probes, w *cluster.Workload) (basis v1.Basis, why string) {
	system := view.Health.Of(w)
	isAllClear := func(query cluster.Query) bool {
		answer, _ := view.Answers.To(query)
		return answer.Doubt == "" && answer.AboveZero == nil
	}
	switch {
	case slices.ContainsFunc(w.Groups, func(g cluster.Group) bool { return g.Assumed }):
		return v1.BasisAssumed, "no definition, sign or annotation says what it tolerates"
	case allAreInStep(w), probes.AllServe(w):
		return v1.BasisVerified, "its members say so"
	case slices.ContainsFunc(w.Queries, isAllClear):
		return v1.BasisVerified, "its query says so"
	case system != nil && system.Data.Is == systems.OK && !system.Frozen():
		return v1.BasisVerified, "its operator says so"
	}
	return v1.BasisReadiness, whyUnverified(view, w)
}

func allAreInStep(w *cluster.Workload) bool {
	isInStep := func(r cluster.Replica) bool { return r.Reply != nil && r.Reply.Outcome == v1.OutcomeInStep }
	isInDoubt := func(r cluster.Replica) bool {
		return r.Healthy() && r.HoldsData && !isInStep(r) || r.Reply != nil && !isInStep(r)
	}
	return w.CannotSpare == nil && slices.ContainsFunc(w.Replicas, isInStep) && !slices.ContainsFunc(w.Replicas, isInDoubt)
}

// whyUnverified is empty where there is nobody to ask.
func whyUnverified(view *disruption.View, w *cluster.Workload) string {
	definition := view.Systems.Named(w.Definition)
	switch {
	case definition == nil || definition.Probes == nil || w.Desired < 2:
		return ""
	case view.Snapshot.Replies == nil:
		return "its members are not asked"
	case w.CannotSpare != nil:
		return w.CannotSpare[0]
	}
	for _, replica := range w.Replicas {
		switch {
		case replica.Reply != nil && replica.Reply.Why != "":
			return "pod " + replica.Name + " " + replica.Reply.Why
		case replica.Pod != nil && !definition.Asks(replica.Pod):
			return "pod " + replica.Name + " declares no port at which it could be asked"
		}
	}
	return "its members have not been asked yet"
}
