package placement

import (
	"github.com/bits-and-blooms/bitset"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Rehearsal is the cluster after some imagined changes. It holds only what has
// changed, so it costs next to nothing to start, and leaves its Index as it
// was. One Rehearsal is not safe for concurrent use, but any number may share
// an Index.
type Rehearsal struct {
	// Choose picks a pod's node from a Fit that has several. If it is nil, Move
	// takes the first by name.
	Choose func(Candidate, *Fit) *cluster.Node

	index *Index
	nodeChanges
	podChanges
	roomChanges
	// journal is nil outside a Fork.
	journal *[]whereabouts
}

// Rehearse starts from the cluster as it is, and drains the given nodes.
func (x *Index) Rehearse(drained ...*cluster.Node) *Rehearsal {
	r := &Rehearsal{index: x}
	for _, node := range drained {
		r.Cordon(node)
	}
	return r
}

// Move evicts the pod that a candidate replaces, and binds the candidate to a
// node if it fits on one. A candidate that stays Pending can be moved again.
func (r *Rehearsal) Move(c Candidate) Outlook {
	r.Evict(c)
	fit := r.Fit(c)
	outlook := fit.Outlook()
	if outlook.Obstacle != NoObstacle {
		return outlook
	}
	if r.Choose != nil && outlook.Count > 1 {
		outlook.Node = r.Choose(c, fit)
	}
	r.Bind(c, outlook.Node)
	return outlook
}

// NodeOf returns where the rehearsal has a candidate, or nil if it has no node.
func (r *Rehearsal) NodeOf(c Candidate) *cluster.Node {
	if pod := r.current(c); pod != nil && !pod.nominated {
		return r.node(pod.node)
	}
	return nil
}

// Evict takes the pod that a candidate replaces off its node, wherever the
// rehearsal has it, and puts nothing in its place.
func (r *Rehearsal) Evict(c Candidate) {
	old := r.current(c)
	if r.journal != nil {
		*r.journal = append(*r.journal, whereabouts{c.key(), old})
	}
	if old != nil {
		r.record(change{old, -1})
	}
	r.setCurrent(c, nil)
}

// Bind puts a candidate on a node whether or not it fits, after evicting the
// pod that it replaces.
func (r *Rehearsal) Bind(c Candidate, node *cluster.Node) {
	r.Evict(c)
	if id, exists := r.idOf(node.Name); exists {
		bound := &boundPod{c.resident, id}
		r.setCurrent(c, bound)
		r.record(change{bound, +1})
	}
}

// Nominate has a candidate wait for room on a node, as preemption does. It stays Pending,
// but the rules of other pods count it there until it is evicted or moved.
func (r *Rehearsal) Nominate(c Candidate, node *cluster.Node) {
	c.nominated = true
	r.Bind(c, node)
}

// nodeChanges is what a Rehearsal has done to the nodes.
type nodeChanges struct {
	drained, reopened, removed bitset.BitSet

	// added have the ids that follow the Snapshot's.
	added    []*cluster.Node
	addedIDs map[string]uint
	// grownSets and grownTopologies are copies that take in the added nodes.
	grownSets       map[*NodeSet]*grownSet
	grownTopologies map[string]*topology
}

type grownSet struct {
	bits *bitset.BitSet
	// judged is the id of the first node that has not been looked at.
	judged uint
}

// Cordon starts a node's drain. Its pods stay until they are moved or evicted.
func (r *Rehearsal) Cordon(node *cluster.Node) {
	if id, exists := r.idOf(node.Name); exists {
		r.drained.Set(id)
	}
}

// Uncordon brings a node back as an upgrade does: Ready, and with neither a
// cordon nor a temporary taint, even one that it has in the Snapshot.
func (r *Rehearsal) Uncordon(node *cluster.Node) {
	if id, exists := r.idOf(node.Name); exists {
		r.drained.Clear(id)
		r.reopened.Set(id)
	}
}

// AddNode adds an empty node, whose name must be new. It has no DaemonSet
// pods, so take what those request off its Allocatable.
func (r *Rehearsal) AddNode(node *cluster.Node) {
	if r.added == nil {
		r.addedIDs, r.grownSets, r.grownTopologies = map[string]uint{}, map[*NodeSet]*grownSet{}, map[string]*topology{}
	}
	id := r.size()
	r.added = append(r.added, node)
	r.addedIDs[node.Name] = id
	r.setFree(id, r.index.room().freeOn(r.index.snapshot, node))
	for _, grown := range r.grownTopologies {
		grown.add(id, node)
	}
}

// RemoveNode deletes a node, and with it any pods that are still there.
func (r *Rehearsal) RemoveNode(node *cluster.Node) {
	if id, exists := r.idOf(node.Name); exists {
		r.removed.Set(id)
	}
}

// size is the number of node ids in use, counting those of removed nodes.
func (r *Rehearsal) size() uint { return uint(len(r.index.snapshot.Nodes) + len(r.added)) }

func (r *Rehearsal) idOf(name string) (id uint, exists bool) {
	id, exists = r.addedIDs[name]
	if !exists {
		id, exists = r.index.ids[name]
	}
	return id, exists && !r.removed.Test(id)
}

func (r *Rehearsal) node(id uint) *cluster.Node {
	original := r.index.snapshot.Nodes
	if int(id) < len(original) {
		return original[id]
	}
	return r.added[int(id)-len(original)]
}

// existing returns a new set of all the nodes that have not been removed.
func (r *Rehearsal) existing() *bitset.BitSet {
	nodes := r.members(r.index.all).Clone()
	nodes.InPlaceDifference(&r.removed)
	return nodes
}

// members returns a set's nodes, with the added ones that its rule admits. The
// caller must not change the result.
func (r *Rehearsal) members(set *NodeSet) *bitset.BitSet {
	if r.added == nil {
		return set.bits
	}
	grown := r.grownSets[set]
	if grown == nil {
		grown = &grownSet{bits: set.bits.Clone(), judged: uint(len(r.index.snapshot.Nodes))}
		r.grownSets[set] = grown
	}
	for ; grown.judged < r.size(); grown.judged++ {
		if set.admits(r.node(grown.judged)) {
			grown.bits.Set(grown.judged)
		}
	}
	return grown.bits
}

// open returns the nodes that take new pods with these rules now. The caller
// must not change the result.
func (r *Rehearsal) open(rules *nodeRules) *bitset.BitSet {
	open := union(r.members(rules.open), &r.reopened)
	if rules.toleratesCordon || r.drained.None() {
		return open
	}
	return open.Difference(&r.drained)
}

func (r *Rehearsal) openOrDraining(rules *nodeRules) *bitset.BitSet {
	nodes := union(r.members(rules.openOrDraining), &r.reopened)
	if rules.toleratesCordon {
		return nodes
	}
	return union(nodes, &r.drained)
}

// union returns the first set itself if the second adds nothing, as is usual.
func union(set, more *bitset.BitSet) *bitset.BitSet {
	if more.DifferenceCardinality(set) == 0 {
		return set
	}
	return set.Union(more)
}

// reachedBy returns the nodes that can use all of some volumes. The caller must not change the result.
func (r *Rehearsal) reachedBy(volumes []*cluster.Volume) *bitset.BitSet {
	nodes := r.members(r.index.all)
	for i, volume := range volumes {
		if reach := r.members(r.index.Reach(volume.Reach)); i == 0 {
			nodes = reach
		} else {
			nodes = nodes.Intersection(reach)
		}
	}
	return nodes
}
