package placement

import (
	"github.com/bits-and-blooms/bitset"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// topology is the domains into which one node label divides the nodes.
type topology struct {
	key      string
	labelled bitset.BitSet
	// single is the nodes that have a domain to themselves, as all do under
	// kubernetes.io/hostname. One operation on this set deals with them all.
	single bitset.BitSet
	// shared is the domains of several nodes, by the label's value.
	shared map[string]*bitset.BitSet
	// first is the first node of each domain.
	first map[string]uint
}

func newTopology(key string, nodes ...[]*cluster.Node) *topology {
	t := &topology{key: key, shared: map[string]*bitset.BitSet{}, first: map[string]uint{}}
	var id uint
	for _, list := range nodes {
		for _, node := range list {
			t.add(id, node)
			id++
		}
	}
	return t
}

func (x *Index) topology(key string) *topology {
	return x.topologies.get(key, func() *topology { return newTopology(key, x.snapshot.Nodes) })
}

func (r *Rehearsal) topology(key string) *topology {
	if r.added == nil {
		return r.index.topology(key)
	}
	if r.grownTopologies[key] == nil {
		r.grownTopologies[key] = newTopology(key, r.index.snapshot.Nodes, r.added)
	}
	return r.grownTopologies[key]
}

func (t *topology) add(id uint, node *cluster.Node) {
	value, labelled := node.Labels[t.key]
	if !labelled {
		return
	}
	t.labelled.Set(id)
	first, known := t.first[value]
	switch {
	case !known:
		t.first[value] = id
		t.single.Set(id)
	case t.shared[value] == nil:
		t.single.Clear(first)
		t.shared[value] = new(bitset.BitSet).Set(first).Set(id)
	default:
		t.shared[value].Set(id)
	}
}

// removeIfSingle forgets a node that has a domain to itself, and the domain with it.
func (t *topology) removeIfSingle(id uint, node *cluster.Node) {
	if t.single.Test(id) {
		t.single.Clear(id)
		t.labelled.Clear(id)
		delete(t.first, node.Labels[t.key])
	}
}

// domainsOf returns a new set of all the nodes that share a domain with one of
// the given nodes. A node without the label is in no domain.
func (t *topology) domainsOf(nodes *bitset.BitSet) *bitset.BitSet {
	domains := t.single.Intersection(nodes)
	for _, domain := range t.shared {
		if domain.IntersectionCardinality(nodes) > 0 {
			domains.InPlaceUnion(domain)
		}
	}
	return domains
}

// firstNodes returns the first node of each domain that one of some nodes is in.
func (t *topology) firstNodes(nodes *bitset.BitSet) *bitset.BitSet {
	first := t.single.Intersection(nodes)
	for value, domain := range t.shared {
		if domain.IntersectionCardinality(nodes) > 0 {
			first.Set(t.first[value])
		}
	}
	return first
}

// countWithAtMost returns how many domains have any of some nodes, and no more than a number of them.
func (t *topology) countWithAtMost(most int, nodes *bitset.BitSet) int {
	count := int(t.single.IntersectionCardinality(nodes))
	for _, domain := range t.shared {
		if size := int(domain.IntersectionCardinality(nodes)); size > 0 && size <= most {
			count++
		}
	}
	return count
}
