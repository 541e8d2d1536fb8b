package placement

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Shift is how the pods on the nodes have changed from one Index to the next.
type Shift struct {
	rooms map[uint]roomChange
	// supplies is true if one of the pods has volumes or extended resources, and
	// spansNamespaces if one has rules about other namespaces.
	supplies, spansNamespaces bool
}

type roomChange struct{ before, after capacity }

// Update returns the Index of a Snapshot that differs only within some namespaces.
func (x *Index) Update(snapshot *cluster.Snapshot, namespaces []string) (*Index, Shift) {
	shift, free, supplied := Shift{rooms: map[uint]roomChange{}}, x.room(), x.supplies()
	for _, namespace := range namespaces {
		for p := range placesIn(x.snapshot, namespace).SymmetricDifference(placesIn(snapshot, namespace)) {
			id, isKnown := x.ids[p.node]
			if _, isNoted := shift.rooms[id]; isKnown && !isNoted {
				shift.rooms[id] = roomChange{free.free[id], freeOn(snapshot, x.nodes[id])}
			}
			shift.supplies = shift.supplies || p.drivers != "" || p.requests.Extended != ""
			shift.spansNamespaces = shift.spansNamespaces || p.scheduling.Peers.SpanNamespaces
		}
	}
	if len(shift.rooms) > 0 {
		free, supplied = shift.ofRoom(free, x.nodeIndex), shift.ofSupplies(supplied, snapshot)
	}
	next := newIndex(snapshot, x.nodeIndex)
	next.room, next.supplies = func() *room { return free }, func() *supplies { return supplied }
	return next, shift
}

func (s Shift) ofRoom(before *room, nodes *nodeIndex) *room {
	free := slices.Clone(before.free)
	for id, change := range s.rooms {
		free[id] = change.after
	}
	return nodes.newRoom(free)
}

func (s Shift) ofSupplies(before *supplies, snapshot *cluster.Snapshot) *supplies {
	after := &supplies{free: map[supply][]int64{}, limits: before.limits}
	for what, free := range before.free {
		after.free[what] = slices.Clone(free)
	}
	for id := range s.rooms {
		after.measure(snapshot, id)
	}
	return after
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
	for id, room := range s.rooms {
		fitsOnlyOnce := func(requests cluster.Resources) bool {
			return room.before.holds(requests) != room.after.holds(requests)
		}
		if s.spansNamespaces || q.countsOthers || (s.supplies && q.wantsSupplies) || q.nodes.Has(id) ||
			slices.ContainsFunc(q.requests.UnsortedList(), fitsOnlyOnce) {
			return true
		}
	}
	return false
}
