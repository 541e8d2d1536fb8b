package placement

import (
	"slices"
	"sync"

	"github.com/bits-and-blooms/bitset"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// NodeSet is some nodes of a Snapshot, in name order.
type NodeSet struct {
	index *nodeIndex
	nodes []*cluster.Node
	bits  *bitset.BitSet
	// admits is the rule that chose the nodes. A Rehearsal applies it to the
	// nodes that it adds.
	admits  func(*cluster.Node) bool
	zones   func() []string
	elastic bool
}

// newNodeSet returns those of some nodes, given in name order, that a rule admits.
func (x *nodeIndex) newNodeSet(among []*cluster.Node, admits func(*cluster.Node) bool) *NodeSet {
	s := &NodeSet{index: x, bits: x.noNodes(), admits: admits}
	for _, node := range among {
		if admits(node) {
			s.nodes = append(s.nodes, node)
			s.bits.Set(x.ids[node.Name])
		}
	}
	s.elastic = slices.ContainsFunc(s.nodes, platform.Grows)
	s.zones = sync.OnceValue(s.listZones)
	return s
}

// Named returns the nodes with these names.
func (x *Index) Named(names ...string) *NodeSet {
	sorted := slices.Compact(slices.Sorted(slices.Values(names)))
	var nodes []*cluster.Node
	for _, name := range sorted {
		if node := x.snapshot.Node(name); node != nil {
			nodes = append(nodes, node)
		}
	}
	set := x.newNodeSet(nodes, func(*cluster.Node) bool { return true })
	set.admits = func(node *cluster.Node) bool { return slices.Contains(sorted, node.Name) }
	return set
}

// where returns the nodes of the set that meet a further rule.
func (s *NodeSet) where(rule func(*cluster.Node) bool) *NodeSet {
	admits := func(node *cluster.Node) bool { return s.admits(node) && rule(node) }
	// Most rules exclude no node, and then the two sets can share their memory.
	if !slices.ContainsFunc(s.nodes, func(node *cluster.Node) bool { return !rule(node) }) {
		return s.under(admits)
	}
	return s.index.newNodeSet(s.nodes, admits)
}

// widenedTo returns the nodes that meet a rule which is no stricter than the set's own.
func (s *NodeSet) widenedTo(rule func(*cluster.Node) bool) *NodeSet {
	for id := range s.index.all.bits.Difference(s.bits).EachSet() {
		if rule(s.index.nodes[id]) {
			return s.index.all.where(rule)
		}
	}
	return s.under(rule)
}

// under returns the same nodes as another rule's choice.
func (s *NodeSet) under(admits func(*cluster.Node) bool) *NodeSet {
	same := *s
	same.admits = admits
	return &same
}

// Nodes returns the nodes. The caller must not change the slice.
func (s *NodeSet) Nodes() []*cluster.Node { return s.nodes }

// Len returns the number of nodes.
func (s *NodeSet) Len() int { return len(s.nodes) }

// Has reports whether the named node is in the set.
func (s *NodeSet) Has(name string) bool {
	id, known := s.index.ids[name]
	return known && s.bits.Test(id)
}

// Zones returns the sorted zones of the nodes.
func (s *NodeSet) Zones() []string { return s.zones() }

func (s *NodeSet) listZones() []string {
	zones := sets.New[string]()
	for _, node := range s.nodes {
		zones.Insert(node.Zone())
	}
	return sets.List(zones.Delete(""))
}

// Elastic reports whether an autoscaler could add more nodes like these.
func (s *NodeSet) Elastic() bool { return s.elastic }
