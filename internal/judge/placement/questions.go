package placement

import (
	"k8s.io/apimachinery/pkg/util/sets"
)

// Questions are what the answers for one namespace's pods have read of other namespaces' pods.
type Questions struct {
	// demands are those of which every node was asked whether it meets them.
	demands sets.Set[demand]
	// nodes are the ids of those of which it mattered just how much they have left.
	nodes sets.Set[uint]
	// countsOthers is true of pods with host ports, or with rules about other namespaces.
	countsOthers bool
}

// And returns the questions of both. The other may be nil.
func (q *Questions) And(other *Questions) *Questions {
	if other == nil {
		return q
	}
	return &Questions{q.demands.Union(other.demands), q.nodes.Union(other.nodes), q.countsOthers || other.countsOthers}
}

// NoteQuestions files what the Index is asked by namespace, until stop is called. It is
// not safe for concurrent use meanwhile.
func (x *Index) NoteQuestions() (stop func() map[string]*Questions) {
	x.asked = map[string]*Questions{}
	return func() map[string]*Questions {
		asked := x.asked
		x.asked = nil
		return asked
	}
}

// note records that a pod is being placed, and that the room of its node matters if it has one.
func (x *Index) note(pod resident, on *boundPod) {
	if x.asked == nil {
		return
	}
	q := x.asked[pod.Namespace]
	if q == nil {
		q = &Questions{demands: sets.New[demand](), nodes: sets.New[uint]()}
		x.asked[pod.Namespace] = q
	}
	q.demands.Insert(x.demandsOf(pod)...)
	if on != nil {
		q.nodes.Insert(on.node)
	}
	q.countsOthers = q.countsOthers || pod.Scheduling.Peers.SpanNamespaces || !pod.Scheduling.Ports.IsZero() || pod.hostNetworkOwner != ""
}
