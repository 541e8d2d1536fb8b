package placement

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Shift is how the pods on the nodes have changed from one Index to the next.
type Shift struct {
	// before and after are what is left on the nodes whose pods have changed, by id.
	before, after map[uint]amounts
	// spansNamespaces is true if one of those pods has rules about other namespaces.
	spansNamespaces bool
}

// Update returns the Index of a Snapshot that differs only within some namespaces.
func (x *Index) Update(snapshot *cluster.Snapshot, namespaces []string) (*Index, Shift) {
	shift, old := Shift{before: map[uint]amounts{}, after: map[uint]amounts{}}, x.room()
	updated := &room{extended: old.extended, drivers: old.drivers, free: slices.Clone(old.free)}
	for _, namespace := range namespaces {
		for p := range placesIn(x.snapshot, namespace).SymmetricDifference(placesIn(snapshot, namespace)) {
			if id, isKnown := x.ids[p.node]; isKnown && shift.after[id] == nil {
				updated.free[id] = old.freeOn(snapshot, x.nodes[id])
				shift.before[id], shift.after[id] = old.free[id], updated.free[id]
			}
			shift.spansNamespaces = shift.spansNamespaces || p.scheduling.Peers.SpanNamespaces
		}
	}
	next := newIndex(snapshot, x.nodeIndex)
	next.room = func() *room { return updated }
	return next, shift
}

// place is all that the pods of other namespaces can notice of a pod on a node.
type place struct {
	name, node       string
	labels           cluster.Labels
	scheduling       cluster.Scheduling
	requests         cluster.Resources
	hostNetworkOwner types.UID
	// drivers are those of its volumes.
	drivers string
}

func placesIn(snapshot *cluster.Snapshot, namespace string) sets.Set[place] {
	pods := snapshot.PodsIn(namespace)
	places := make(sets.Set[place], len(pods))
	for _, pod := range pods {
		if pod.Node == "" || pod.Finished() {
			continue
		}
		p := place{pod.Name, pod.Node, pod.Labels, pod.Scheduling, pod.Requests, hostNetworkOwner(pod), ""}
		for _, claim := range pod.Claims {
			if volume := snapshot.VolumeOf(namespace, claim); volume != nil && volume.Driver != "" {
				p.drivers += volume.Driver + " "
			}
		}
		places.Insert(p)
	}
	return places
}

// Affects reports whether some questions could have other answers now.
func (s Shift) Affects(q *Questions) bool {
	for id, after := range s.after {
		isMetOnlyOnce := func(wanted demand) bool { return wanted.isMetBy(s.before[id]) != wanted.isMetBy(after) }
		if s.spansNamespaces || q.countsOthers || q.nodes.Has(id) || slices.ContainsFunc(q.demands.UnsortedList(), isMetOnlyOnce) {
			return true
		}
	}
	return false
}
