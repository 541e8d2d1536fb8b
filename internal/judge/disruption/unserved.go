package disruption

import (
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
)

// isUnserved reports whether the drains have taken every Ready pod of a Dependency.
func (w *World) isUnserved(d *Dependency) bool { return d.ready > 0 && len(w.awayBehind(d)) >= d.ready }

// awaitCreators keeps an evicted pod away for as long as what would create it is.
func (w *World) awaitCreators(d *Departure) {
	for _, creator := range w.view.dependencies().creators {
		if d.member.Pod == nil || !w.isUnserved(creator) || slices.Contains(d.dependencies, creator) {
			continue
		}
		soonest := slices.MinFunc(w.awayBehind(creator), func(a, b *Departure) int { return int(a.Certainty - b.Certainty) })
		if soonest.Certainty > d.Certainty && creator.isNeededBy(w.view.Snapshot, d.member) {
			d.Certainty, d.Needs = soonest.Certainty, soonest
		}
	}
}

// noteUnserved looks at the Services of some pods that have just gone.
func (r *drain) noteUnserved(gone []*Departure) {
	for _, d := range gone {
		for _, dependency := range d.dependencies {
			if dependency.Service == nil || !r.isUnserved(dependency) || slices.Contains(r.unserved, dependency) {
				continue
			}
			if r.unserved = append(r.unserved, dependency); dependency.Role != RoleOther {
				r.outages = append(r.outages, r.harmOfUnserved(dependency))
			}
		}
	}
}

func (r *drain) harmOfUnserved(dependency *Dependency) Harm {
	away := r.awayBehind(dependency)
	h := Harm{
		Kind: v1.CostDowntime, Cause: Unserved, Certain: true, Dependency: dependency, Workload: away[0].Workload,
		Down: replicasOf(away), Lasts: away[0].timeToStart(), WaitsForNode: true,
	}
	for _, d := range away {
		h.Nodes, h.Pods = append(h.Nodes, d.Node()), append(h.Pods, d.member)
		h.Lasts, h.WaitsForNode = min(h.Lasts, d.timeToStart()), h.WaitsForNode && d.stranded()
		h.Since = cluster.Latest(h.Since, d.Pod.Created, d.Pod.Scheduled)
	}
	h.Nodes = sortedSet(h.Nodes)
	isRestarted := !r.view.Platform(h.Nodes[0]).Drains()
	couldBeSpread := len(away) > 1 && !h.WaitsForNode
	switch {
	case isRestarted:
	case dependency.Role == RoleOwnWebhook:
		h.Kind = v1.CostHang
	case dependency.Critical() && couldBeSpread:
		h.Kind = v1.CostOutage
	}
	return h
}
