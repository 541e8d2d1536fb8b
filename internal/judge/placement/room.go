package placement

import (
	"cmp"
	"slices"
	"sort"

	"github.com/bits-and-blooms/bitset"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// capacity is what a node has left to give. It is negative on one that is overcommitted.
type capacity struct{ milliCPU, memory, pods int64 }

// capacityOf takes an amount that the node does not report to suffice.
func capacityOf(node *cluster.Node) capacity {
	return capacity{cmp.Or(node.Allocatable.MilliCPU, unlimited), cmp.Or(node.Allocatable.Memory, unlimited), cmp.Or(node.MaxPods, unlimited)}
}

// minus returns what is left after some pods have come or, if negative, gone.
func (c capacity) minus(requests cluster.Resources, pods int) capacity {
	n := int64(pods)
	return capacity{c.milliCPU - n*requests.MilliCPU, c.memory - n*requests.Memory, c.pods - n}
}

func (c capacity) holds(requests cluster.Resources) bool {
	enough := func(free, request int64) bool { return request == 0 || request <= free }
	return c.pods > 0 && enough(c.milliCPU, requests.MilliCPU) && enough(c.memory, requests.Memory)
}

func freeOn(snapshot *cluster.Snapshot, node *cluster.Node) capacity {
	free := capacityOf(node)
	for _, pod := range snapshot.PodsOn(node.Name) {
		free = free.minus(pod.Requests, 1)
	}
	return free
}

// room is what the Snapshot's nodes have left.
type room struct {
	free                   []capacity
	milliCPU, memory, pods ranking
	holders                memo[cluster.Resources, *bitset.BitSet]
}

func (x *Index) measureRoom() *room {
	free := make([]capacity, len(x.snapshot.Nodes))
	for id, node := range x.snapshot.Nodes {
		free[id] = freeOn(x.snapshot, node)
	}
	return x.newRoom(free)
}

func (x *nodeIndex) newRoom(free []capacity) *room {
	return &room{
		free:     free,
		milliCPU: x.rank(func(id uint) int64 { return free[id].milliCPU }),
		memory:   x.rank(func(id uint) int64 { return free[id].memory }),
		pods:     x.rank(func(id uint) int64 { return free[id].pods }),
	}
}

// holding returns the nodes whose capacity holds a pod. The caller must not change the result.
func (r *room) holding(requests cluster.Resources) *bitset.BitSet {
	return r.holders.get(requests, func() *bitset.BitSet {
		nodes := r.pods.atLeast(1)
		if requests.MilliCPU != 0 {
			nodes.InPlaceIntersection(r.milliCPU.atLeast(requests.MilliCPU))
		}
		if requests.Memory != 0 {
			nodes.InPlaceIntersection(r.memory.atLeast(requests.Memory))
		}
		return nodes
	})
}

// rankingStride trades a ranking's memory against the bits that a look-up sets.
const rankingStride = 64

// ranking finds the nodes that have enough of one resource, without visiting them.
type ranking struct {
	free func(id uint) int64
	// ids are in order of what is free, most first.
	ids []uint
	// leading[n] is the set of the first n*rankingStride ids.
	leading []*bitset.BitSet
}

func (x *nodeIndex) rank(free func(id uint) int64) ranking {
	r := ranking{free: free, ids: slices.Collect(x.all.bits.EachSet())}
	slices.SortFunc(r.ids, func(a, b uint) int { return cmp.Compare(free(b), free(a)) })
	nodes := x.noNodes()
	r.leading = append(r.leading, nodes.Clone())
	for chunk := range slices.Chunk(r.ids, rankingStride) {
		for _, id := range chunk {
			nodes.Set(id)
		}
		r.leading = append(r.leading, nodes.Clone())
	}
	return r
}

func (r *ranking) atLeast(amount int64) *bitset.BitSet {
	count := sort.Search(len(r.ids), func(i int) bool { return r.free(r.ids[i]) < amount })
	strides := count / rankingStride
	nodes := r.leading[strides].Clone()
	for _, id := range r.ids[strides*rankingStride : count] {
		nodes.Set(id)
	}
	return nodes
}

// changedRoom is the capacity of the nodes that a Rehearsal has added, or
// moved pods to or from.
type changedRoom struct {
	nodes    []nodeCapacity
	position map[uint]int
	// holders are brought up to date from the recent changes, when they are asked for.
	holders map[need]*changedHolders
	recent  []nodeCapacity
}

// need is either what a pod requests, or one of its demands.
type need struct {
	requests cluster.Resources
	demand   demand
}

// changedHolders is the nodes that meet a need.
type changedHolders struct {
	nodes *bitset.BitSet
	// applied is how many of the recent changes are in the set.
	applied int
}

type nodeCapacity struct {
	id uint
	capacity
}

func (r *Rehearsal) freeOn(id uint) capacity {
	if i, changed := r.free.position[id]; changed {
		return r.free.nodes[i].capacity
	}
	return r.index.room().free[id]
}

func (r *Rehearsal) setFree(id uint, free capacity) {
	// By then it is no dearer to judge every changed node afresh.
	if len(r.free.recent) > len(r.free.nodes) {
		r.free.recent = r.free.recent[:0]
		clear(r.free.holders)
	}
	r.free.recent = append(r.free.recent, nodeCapacity{id, free})
	if i, changed := r.free.position[id]; changed {
		r.free.nodes[i].capacity = free
		return
	}
	if r.free.position == nil {
		r.free.position, r.free.holders = map[uint]int{}, map[need]*changedHolders{}
	}
	r.free.position[id] = len(r.free.nodes)
	r.free.nodes = append(r.free.nodes, nodeCapacity{id, free})
}

// holdersOf returns a new set of the nodes that meet a need now, given those that did in
// the Snapshot. It judges only the nodes that have changed since it was last asked.
func (c *changedRoom) holdersOf(wanted need, atFirst *bitset.BitSet, meets func(nodeCapacity) bool) *bitset.BitSet {
	if c.nodes == nil {
		return atFirst.Clone()
	}
	holders, changed := c.holders[wanted], c.nodes
	if holders != nil {
		changed = c.recent[holders.applied:]
	} else {
		holders = &changedHolders{nodes: atFirst.Clone()}
		c.holders[wanted] = holders
	}
	for _, node := range changed {
		holders.nodes.SetTo(node.id, meets(node))
	}
	holders.applied = len(c.recent)
	return holders.nodes.Clone()
}

// withRoom returns the nodes that hold a pod once the old one, if any, is gone.
func (r *Rehearsal) withRoom(pod resident, old *boundPod) *bitset.BitSet {
	nodes := r.free.holdersOf(need{requests: pod.requests}, r.index.room().holding(pod.requests), func(node nodeCapacity) bool { return node.holds(pod.requests) })
	if old != nil {
		nodes.SetTo(old.node, r.freeOn(old.node).minus(old.requests, -1).holds(pod.requests))
	}
	for _, wanted := range r.index.demandsOf(pod) {
		nodes.InPlaceIntersection(r.supplying(wanted, old))
	}
	return nodes
}

// Lacking names what a node has too little of for a candidate. It serves to explain NoRoom.
func (r *Rehearsal) Lacking(c Candidate, node *cluster.Node) string {
	id, _ := r.idOf(node.Name)
	r.index.note(c.resident(), &boundPod{node: id})
	for _, wanted := range r.index.demandsOf(c.resident()) {
		if !r.supplying(wanted, r.current(c)).Test(id) {
			return wanted.String()
		}
	}
	switch free := r.freeOn(id); {
	case free.pods <= 0:
		return "room for pods"
	case c.Requests.MilliCPU > max(free.milliCPU, 0):
		return "CPU"
	}
	return "memory"
}
