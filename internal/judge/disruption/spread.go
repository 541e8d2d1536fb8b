package disruption

import (
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// isOverSkew reports whether a replica's topology spread constraint would keep it off
// every node, its own included, if it alone were evicted.
func (v *View) isOverSkew(w *cluster.Workload, replica cluster.Replica) bool {
	if replica.Node() == "" || !hasPeerRules(replica) {
		return false
	}
	successor := v.Placement.Successor(w.Namespace, replica)
	return v.Placement.Spreads(successor) && v.Placement.Fit(successor).Outlook().Obstacle == placement.TopologySpread
}

// noteBarred finds the evicted replicas that their topology spread constraint keeps Pending
// even once the nodes are back. The pods that left with one may have evened the domains out.
func (r *drain) noteBarred(nodes []*cluster.Node) {
	pending := slices.DeleteFunc(slices.Clone(r.evicted), func(d *Departure) bool {
		return !d.wanted || d.From == nil || d.losses != nil || !r.view.Placement.Spreads(d.Successor) || r.placement.NodeOf(d.Successor) != nil
	})
	if len(pending) == 0 || !r.view.Snapshot.KnowsNodes() {
		return
	}
	defer r.placement.Fork()()
	for _, node := range nodes {
		r.endDrainOf(node)
	}
	for before := 0; before != len(pending); {
		before = len(pending)
		pending = slices.DeleteFunc(pending, func(d *Departure) bool { return r.placement.Move(d.Successor).Obstacle != placement.TopologySpread })
	}
	// A peer that is away leaves its domain emptier than it will be.
	isAway := func(r cluster.Replica) bool { return r.Node() == "" || r.Pod.Terminating() }
	for _, d := range pending {
		if d.Workload.Stateful && !slices.ContainsFunc(d.Workload.Replicas, isAway) {
			d.losses = []Harm{r.view.pendingForGood(d.Workload, d.Replica, SpreadBars)}
			r.barred = append(r.barred, d)
		}
	}
}

// unavoidableBar returns the loss to a group whose members do not all fit their constraint
// again. Each node alone may be safe, as its pods take the last places.
func (v *View) unavoidableBar(w *cluster.Workload, g *cluster.Group) *Harm {
	if len(g.Down) > 0 || !v.Snapshot.KnowsNodes() || !slices.ContainsFunc(g.Members, hasPeerRules) {
		return nil
	}
	successors := v.successorsOf(w, g)
	last := v.Placement.SpreadLimits(successors).MustBar()
	if last < 0 {
		return nil
	}
	h := v.pendingForGood(w, g.Members[last], SpreadBars)
	h.Cause, h.Nodes = Gathered, Names(slices.Collect(v.Placement.Homes(successors[last])))
	return &h
}

func hasPeerRules(replica cluster.Replica) bool { return !replica.Scheduling().Peers.IsZero() }

// isBarred is true of the loss of a pod to its topology spread constraint.
func (h Harm) isBarred() bool {
	return h.Kind == v1.CostLost && h.Loss != nil && h.Loss.Cause == SpreadBars
}

// isSurelyBarred reports whether the forecast has the loss, whatever the scheduler has chosen since.
func (w *World) isSurelyBarred(d *Departure) bool {
	mayHaveCrossed := func(peer cluster.Replica) bool {
		return w.successors[podKey{d.Workload, peer.Name}] != nil && w.view.Placement.CrossesDomains(w.view.Placement.Successor(d.Workload.Namespace, peer))
	}
	return slices.ContainsFunc(w.view.Forecast(d.Workload), func(foreseen Harm) bool {
		switch {
		case !foreseen.Certain || !foreseen.isBarred():
			return false
		case foreseen.Cause == Gathered:
			return w.planned.HasAll(foreseen.Nodes...)
		}
		return slices.Contains(foreseen.Nodes, d.Node()) && !slices.ContainsFunc(d.Workload.Replicas, mayHaveCrossed)
	})
}
