package disruption

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// restsOnNeighbours reports whether a pod's return depends on where the other pods of its
// node go: it requires some beside it, or it is too many for its domain unless they leave that.
func (v *View) restsOnNeighbours(namespace string, replica cluster.Replica) bool {
	if replica.Node() == "" || !replica.HasPeerRules() {
		return false
	}
	c := v.Placement.Successor(namespace, replica)
	return v.Placement.HasPodAffinity(c) || (v.Placement.Spreads(c) && v.Placement.Fit(c).Outlook().Obstacle == placement.TopologySpread)
}

// awaitsOtherPods is true of an obstacle that ends when other pods get certain nodes.
func awaitsOtherPods(obstacle placement.Obstacle) bool {
	return obstacle == placement.PodAffinity || obstacle == placement.TopologySpread
}

// retry does as the scheduler does with the pods that await others, and returns those that now have a node.
func (r *drain) retry() (placed []*Departure) {
	for before := 0; before != len(r.awaiting); {
		before = len(r.awaiting)
		r.awaiting = slices.DeleteFunc(r.awaiting, func(d *Departure) bool {
			if r.place(d); !d.stranded() {
				placed = append(placed, d)
			}
			return !awaitsOtherPods(d.Obstacle)
		})
	}
	return placed
}

// noteBarred finds the evicted replicas that stay Pending even once the nodes are back, because
// of where other pods are. Those that left with one may have made way for it, or left it behind.
func (r *drain) noteBarred(nodes []*cluster.Node) {
	x := r.view.Placement
	pending := slices.DeleteFunc(slices.Clone(r.evicted), func(d *Departure) bool {
		return !d.wanted || d.From == nil || d.bare() || d.losses != nil || r.placement.NodeOf(d.Successor) != nil
	})
	mayBeBarred := func(d *Departure) bool { return x.Spreads(d.Successor) || x.HasPodAffinity(d.Successor) }
	if !slices.ContainsFunc(pending, mayBeBarred) || !r.view.Snapshot.KnowsNodes() {
		return
	}
	defer r.placement.Fork()()
	for _, node := range nodes {
		r.endDrainOf(node)
	}
	for before := 0; before != len(pending); {
		before = len(pending)
		pending = slices.DeleteFunc(pending, func(d *Departure) bool { return !awaitsOtherPods(r.placement.Move(d.Successor).Obstacle) })
	}
	for _, d := range pending {
		if loss := r.lossOfBarred(d, Names(nodes)); loss != nil {
			d.losses, r.barred = []Harm{*loss}, append(r.barred, d)
		}
	}
}

// lossOfBarred may return nil.
func (r *drain) lossOfBarred(d *Departure, drained []string) *Harm {
	v := r.view
	// A peer that is away leaves its domain emptier than it will be.
	isAway := func(r cluster.Replica) bool { return r.Node() == "" || r.Pod.Terminating() }
	// Whether such a peer takes the pod's place or makes way for it is the scheduler's choice.
	hasMoreHomes := func(peer *Departure) bool {
		return peer.Workload == d.Workload && v.Placement.CrossesDomains(peer.Successor) && v.Placement.CountHomes(peer.Successor) > v.Placement.CountHomes(d.Successor)
	}
	switch {
	case !d.Workload.Stateful:
	case r.placement.Fit(d.Successor).Outlook().Obstacle == placement.PodAffinity:
		// Pods that it lacks already may only be restarting.
		hasThemNow := !v.Placement.Fit(d.Successor).Meets(placement.PodAffinity, d.From)
		h := lossOf(d.Workload, d.Replica, Loss{Cause: LeftBehind})
		h.Certain = hasThemNow && v.Placement.NeedsPodsOn(d.Successor, drained)
		return &h
	case slices.ContainsFunc(d.Workload.Replicas, isAway):
	case slices.ContainsFunc(r.evicted, hasMoreHomes):
		h := lossOf(d.Workload, d.Replica, Loss{Cause: Displaced})
		h.Certain = false
		return &h
	default:
		return new(v.pendingForGood(d.Workload, d.Replica, SpreadBars))
	}
	return nil
}

// unavoidableBar returns the loss to a group whose members do not all fit their constraint
// again. Each node alone may be safe, as its pods take the last places.
func (v *View) unavoidableBar(w *cluster.Workload, g *cluster.Group) *Harm {
	if len(g.Down) > 0 || !v.Snapshot.KnowsNodes() || !slices.ContainsFunc(g.Members, cluster.Replica.HasPeerRules) {
		return nil
	}
	successors := v.successorsOf(w, g)
	last, isBarred := v.Placement.SpreadLimits(successors, 1).MustBar()
	if !isBarred {
		return nil
	}
	h := v.pendingForGood(w, g.Members[last], SpreadBars)
	h.Cause, h.Nodes = Gathered, Names(slices.Collect(v.Placement.Homes(successors[last])))
	return &h
}

// isSurelyBarred reports whether the forecast has the loss, whatever the scheduler has chosen since.
func (w *World) isSurelyBarred(d *Departure) bool {
	mayHaveCrossed := func(peer cluster.Replica) bool {
		return w.successors[podKey{d.Workload, peer.Name}] != nil && w.view.Placement.CrossesDomains(w.view.Placement.Successor(d.Workload.Namespace, peer))
	}
	return slices.ContainsFunc(w.view.Forecast(d.Workload), func(foreseen Harm) bool {
		switch {
		case !foreseen.Certain || foreseen.Loss == nil || foreseen.Loss.Cause != d.losses[0].Loss.Cause:
			return false
		case foreseen.Cause == Gathered:
			return w.planned.HasAll(foreseen.Nodes...)
		}
		return slices.Contains(foreseen.Nodes, d.Node()) && !slices.ContainsFunc(d.Workload.Replicas, mayHaveCrossed)
	})
}
