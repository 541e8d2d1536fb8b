// Package placement works out where a pod could run, by the rules of
// kube-scheduler's filters.
//
// An [Index] describes one Snapshot, and may be shared. A [Rehearsal] lays
// imagined changes over it: drains, evictions, new nodes. Either gives the
// [Fit] of a [Candidate], which says what keeps it off each node.
//
// Sets of nodes are bitsets, and the pods that a rule counts are counted once
// for each Index. A Fit therefore costs a few passes over one bit for each
// node, however full the cluster is and however many replicas there are.
//
// Preemption and claims that are not yet bound are not modelled. Nor is scoring: of the nodes
// that a pod fits on, a Rehearsal takes the first by name, or the one that its
// caller chooses.
package placement

import (
	"sync"

	"github.com/bits-and-blooms/bitset"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Index answers placement questions about one Snapshot. It is safe for
// concurrent use. It works each answer out when first asked, and keeps it.
type Index struct {
	snapshot *cluster.Snapshot
	*nodeIndex

	podsByLabel    memo[labelKey, map[string][]*cluster.Pod]
	peerSpecs      memo[cluster.PeerRules, *peerSpec]
	peerRules      memo[peerRulesKey, peerRules]
	counts         memo[*podSet, podCounts]
	portUsers      memo[hostPort, *podSet]
	antiAffinities memo[string, *antiAffinities]

	hostPorts func() map[hostPort][]*cluster.Pod
	room      func() *room

	// asked is nil outside NoteQuestions.
	asked map[string]*Questions
}

// nodeIndex is the answers that no pod bears on. Indexes of the same nodes share it.
type nodeIndex struct {
	nodes []*cluster.Node
	// ids are the nodes' places in that list, and in every bitset.
	ids map[string]uint
	all *NodeSet

	anyDraining bool

	nodesByLabel    memo[string, map[string][]*cluster.Node]
	nodeRules       memo[cluster.NodeRules, *nodeRules]
	cordonTolerance memo[cluster.NodeRules, bool]
	reach           memo[cluster.Reach, *NodeSet]
	topologies      memo[string, *topology]
}

// New returns the Index of a Snapshot.
func New(snapshot *cluster.Snapshot) *Index {
	nodes := &nodeIndex{nodes: snapshot.Nodes, ids: make(map[string]uint, len(snapshot.Nodes))}
	for id, node := range snapshot.Nodes {
		nodes.ids[node.Name] = uint(id)
		nodes.anyDraining = nodes.anyDraining || Draining(node)
	}
	nodes.all = nodes.newNodeSet(snapshot.Nodes, func(*cluster.Node) bool { return true })
	return newIndex(snapshot, nodes)
}

func newIndex(snapshot *cluster.Snapshot, nodes *nodeIndex) *Index {
	x := &Index{snapshot: snapshot, nodeIndex: nodes}
	x.hostPorts = sync.OnceValue(x.findHostPortUsers)
	x.room = sync.OnceValue(x.measureRoom)
	return x
}

// noNodes returns an empty set that can hold the nodes without growing.
func (x *nodeIndex) noNodes() *bitset.BitSet { return bitset.New(uint(len(x.nodes))) }

// memo remembers the results of a function. Its zero value is ready for
// concurrent use.
type memo[K comparable, V any] struct {
	mutex  sync.RWMutex
	values map[K]V
}

// get returns the value for a key. Two callers may both compute it, but all
// are given the one that was stored first, so a pointer can serve as a key.
func (m *memo[K, V]) get(key K, compute func() V) V {
	m.mutex.RLock()
	value, known := m.values[key]
	m.mutex.RUnlock()
	if known {
		return value
	}
	computed := compute()

	m.mutex.Lock()
	defer m.mutex.Unlock()
	if value, known := m.values[key]; known {
		return value
	}
	if m.values == nil {
		m.values = map[K]V{}
	}
	m.values[key] = computed
	return computed
}
