package placement

import (
	"github.com/bits-and-blooms/bitset"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// resident is what the scheduler needs to know of a pod on a node, whether it
// is the Snapshot's or a candidate.
type resident struct {
	Namespace   string
	Labels      cluster.Labels
	Scheduling  cluster.Scheduling
	Requests    cluster.Resources
	claims      []string
	terminating bool
	// nominated is true of a pod that waits for room on the node, and takes none yet.
	nominated bool
	// hostNetworkOwner is the controller of a pod that uses the host's network.
	hostNetworkOwner types.UID
}

func residentOf(pod *cluster.Pod) resident {
	return resident{
		Namespace: pod.Namespace, Labels: pod.Labels, Scheduling: pod.Scheduling, Requests: pod.Requests, claims: pod.Claims,
		terminating: pod.Terminating(), hostNetworkOwner: hostNetworkOwner(pod),
	}
}

// nodeOf returns the id of the node on which a pod takes up a place.
func (x *Index) nodeOf(pod *cluster.Pod) (id uint, bound bool) {
	id, bound = x.ids[pod.Node]
	return id, bound && !pod.Finished()
}

// podSet is the pods that one scheduling rule counts.
type podSet struct {
	includes func(resident) bool
	// among holds all the Snapshot's pods of the set, and as few others as may be.
	among []*cluster.Pod
}

// count returns where the Snapshot has the pods of a set. The caller must not
// change the result.
func (x *Index) count(set *podSet) podCounts {
	return x.counts.get(set, func() podCounts {
		var counts podCounts
		for _, pod := range set.among {
			id, bound := x.nodeOf(pod)
			if bound && set.includes(residentOf(pod)) {
				counts.add(id, +1)
			}
		}
		return counts
	})
}

// podCounts says how many pods of a set each node has: element n is the nodes
// that have more than n. In this form a limit on the count is a set of nodes.
type podCounts []*bitset.BitSet

// moreThan returns a set that the caller must not change.
func (c podCounts) moreThan(n int) *bitset.BitSet {
	if n >= len(c) {
		return &bitset.BitSet{}
	}
	return c[n]
}

// add counts one pod more (+1) or less (-1) on a node.
func (c *podCounts) add(node uint, delta int) {
	count := 0
	for count < len(*c) && (*c)[count].Test(node) {
		count++
	}
	switch {
	case delta > 0 && count == len(*c):
		*c = append(*c, new(bitset.BitSet).Set(node))
	case delta > 0:
		(*c)[count].Set(node)
	case count > 0:
		(*c)[count-1].Clear(node)
	}
}

// sum returns the number of pods on some nodes.
func (c podCounts) sum(nodes *bitset.BitSet) int {
	sum := 0
	for _, level := range c {
		sum += int(level.IntersectionCardinality(nodes))
	}
	return sum
}

// least returns the count of the emptiest of some nodes, of which there must be one.
func (c podCounts) least(nodes *bitset.BitSet) int {
	least := 0
	for least < len(c) && nodes.DifferenceCardinality(c[least]) == 0 {
		least++
	}
	return least
}

func (c podCounts) clone() podCounts {
	clone := make(podCounts, len(c))
	for i, level := range c {
		clone[i] = level.Clone()
	}
	return clone
}
