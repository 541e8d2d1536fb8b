package placement

import (
	"iter"

	"github.com/bits-and-blooms/bitset"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Obstacle is what keeps a pod off a node.
type Obstacle int

// The obstacles, from the most lasting to the one that passes soonest.
const (
	// Unsuitable is a node selector, a node affinity or a lasting taint.
	Unsuitable Obstacle = iota
	// VolumeAffinity is a volume that cannot be used from the node.
	VolumeAffinity
	PodAffinity
	// AntiAffinity is the pod's own, or that of a pod in the node's domain.
	AntiAffinity
	TopologySpread
	HostPort
	// NotReady includes the taints for conditions such as disk pressure.
	NotReady
	NoRoom
	// Cordoned is a node that is being drained, even if it is now rebooting.
	Cordoned
	NoObstacle
)

// String completes a sentence that begins with a node's name.
func (o Obstacle) String() string {
	return [...]string{
		Unsuitable:     "does not suit the pod's selectors and tolerations",
		VolumeAffinity: "cannot use the pod's volumes",
		PodAffinity:    "is ruled out by pod affinity",
		AntiAffinity:   "is ruled out by anti-affinity",
		TopologySpread: "is ruled out by topology spread",
		HostPort:       "has a pod on the same host port",
		NotReady:       "is not ready",
		NoRoom:         "has no room",
		Cordoned:       "is cordoned",
		NoObstacle:     "can take the pod",
	}[o]
}

// Fit says what keeps one candidate off each node. It holds until its
// Rehearsal next changes, and belongs to the same goroutine.
type Fit struct {
	rehearsal *Rehearsal
	// clearOf has, for each obstacle, the nodes that are free of it. Nil means all.
	clearOf [NoObstacle]*bitset.BitSet
	// considered is the nodes that the pod is offered.
	considered *bitset.BitSet
}

// Fit judges a candidate against the cluster as it is.
func (x *Index) Fit(c Candidate) *Fit { return x.Rehearse().Fit(c) }

// Fit judges a candidate against the cluster as the rehearsal has left it, but
// without the pod that the candidate replaces. It moves nothing.
func (r *Rehearsal) Fit(c Candidate) *Fit {
	nodes, peers := r.index.nodeRulesOf(c.Scheduling.Nodes), r.index.peerRulesOf(c.resident)
	old := r.current(c)
	r.index.note(c.resident, old)
	f := &Fit{rehearsal: r, considered: r.existing()}
	if !nodes.toleratesCordon {
		f.considered.InPlaceDifference(&r.drained)
	}
	open := r.open(nodes)
	f.clearOf = [...]*bitset.BitSet{
		Unsuitable:     r.members(nodes.eligible),
		VolumeAffinity: r.reachedBy(c.Volumes),
		PodAffinity:    r.satisfyAffinity(c.resident, peers.affinity, old),
		AntiAffinity:   r.freeOf(r.antiAffinityConflicts(c.resident, peers, old)),
		TopologySpread: r.satisfySpread(c.resident, peers.spread, nodes, open, old),
		HostPort:       r.freeOf(r.hostPortConflicts(c.resident, old)),
		NotReady:       r.openOrDraining(nodes),
		NoRoom:         r.withRoom(c.resident, old),
		Cordoned:       open,
	}
	return f
}

// On answers "does the pod fit on this node?" with the most lasting obstacle
// there, or NoObstacle.
func (f *Fit) On(node *cluster.Node) Obstacle {
	id, exists := f.rehearsal.idOf(node.Name)
	for obstacle := range NoObstacle {
		if !exists || f.isOn(obstacle, id) {
			return obstacle
		}
	}
	return NoObstacle
}

// Meets reports whether one obstacle is on a node, whatever others are. A node
// that does not exist has them all.
func (f *Fit) Meets(obstacle Obstacle, node *cluster.Node) bool {
	id, exists := f.rehearsal.idOf(node.Name)
	return !exists || f.isOn(obstacle, id)
}

func (f *Fit) isOn(obstacle Obstacle, node uint) bool {
	return f.clearOf[obstacle] != nil && !f.clearOf[obstacle].Test(node)
}

// Outside returns a Fit that passes over a set's nodes when it chooses among
// nodes, as Outlook, Nodes and Suitable do.
func (f *Fit) Outside(set *NodeSet) *Fit {
	narrowed := *f
	narrowed.considered = f.considered.Difference(f.rehearsal.members(set))
	return &narrowed
}

// Within returns a Fit that chooses only among the nodes in any of some sets.
func (f *Fit) Within(sets ...*NodeSet) *Fit {
	narrowed := *f
	narrowed.considered = f.rehearsal.index.noNodes()
	for _, set := range sets {
		narrowed.considered.InPlaceUnion(f.rehearsal.members(set))
	}
	narrowed.considered.InPlaceIntersection(f.considered)
	return &narrowed
}

// WithoutVolumes returns the Fit of the same pod if it left its volumes behind.
func (f *Fit) WithoutVolumes() *Fit {
	freed := *f
	freed.clearOf[VolumeAffinity] = nil
	return &freed
}

// Outlook is where a pod would go, or why it would stay Pending.
type Outlook struct {
	// Obstacle is the least lasting of the nodes' obstacles.
	Obstacle Obstacle
	// Node is the pod's place under NoObstacle. Otherwise it is the first node
	// that has the Obstacle, or nil if there are no nodes to consider.
	Node *cluster.Node
	// Count is how many nodes have the same answer as Node.
	Count int
}

// Outlook considers every node but those that the rehearsal is draining. A pod
// that tolerates a cordon may land on those too.
func (f *Fit) Outlook() Outlook {
	remaining, obstacle := f.narrow()
	outlook := Outlook{Obstacle: obstacle, Count: int(remaining.Count())}
	if id, found := remaining.NextSet(0); found {
		outlook.Node = f.rehearsal.node(id)
	}
	return outlook
}

// Nodes yields the nodes that the pod fits on: the Snapshot's in name order,
// then those that the rehearsal added.
func (f *Fit) Nodes() iter.Seq[*cluster.Node] {
	remaining, obstacle := f.narrow()
	if obstacle != NoObstacle {
		remaining.ClearAll()
	}
	return f.rehearsal.each(remaining)
}

// Suitable yields, in the same order, the nodes that suit the pod's selectors
// and tolerations, whatever else may keep it off them.
func (f *Fit) Suitable() iter.Seq[*cluster.Node] {
	return f.rehearsal.each(f.considered.Intersection(f.clearOf[Unsuitable]))
}

func (r *Rehearsal) each(ids *bitset.BitSet) iter.Seq[*cluster.Node] {
	return func(yield func(*cluster.Node) bool) {
		for id := range ids.EachSet() {
			if !yield(r.node(id)) {
				return
			}
		}
	}
}

// narrow applies the filters in turn. It stops at one that would leave no
// node, and returns that with the nodes that got so far.
func (f *Fit) narrow() (*bitset.BitSet, Obstacle) {
	remaining := f.considered.Clone()
	for obstacle, passing := range f.clearOf {
		if passing == nil {
			continue
		}
		if remaining.IntersectionCardinality(passing) == 0 {
			return remaining, Obstacle(obstacle)
		}
		remaining.InPlaceIntersection(passing)
	}
	return remaining, NoObstacle
}

// WaitsForCordon reports whether a cordon explains why a replica is down: its
// pod is on a node that is being drained, or it fits on such a node and no other.
func (x *Index) WaitsForCordon(namespace string, replica cluster.Replica) bool {
	if name := replica.Node(); name != "" {
		node := x.snapshot.Node(name)
		return node != nil && Draining(node)
	}
	return x.FitOnlyCordoned([]Candidate{x.Successor(namespace, replica)})
}

// FitOnlyCordoned reports whether none of some candidates fits on a node now,
// but one would if a drain were over. The named nodes are left out.
func (x *Index) FitOnlyCordoned(candidates []Candidate, except ...string) bool {
	if !x.anyDraining {
		return false
	}
	least, excepted := Unsuitable, x.Named(except...)
	for _, c := range candidates {
		least = max(least, x.Fit(c).Outside(excepted).Outlook().Obstacle)
	}
	return least == Cordoned
}
