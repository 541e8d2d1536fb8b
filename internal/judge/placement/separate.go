package placement

import (
	"github.com/bits-and-blooms/bitset"
	corev1 "k8s.io/api/core/v1"
)

// Unplaceable returns the indexes of the candidates that are left over when
// each must have a domain of its own, trying the earlier ones first. It is a
// maximum bipartite matching, since a greedy choice could take the only
// domain that a later candidate's volume allows.
func (x *Index) Unplaceable(candidates []Candidate, topologyKey string) []int {
	// This is true of nearly every workload, and much cheaper to show than a matching.
	if x.canAllStayApart(candidates, topologyKey) {
		return nil
	}
	topology := x.topology(topologyKey)
	m := matching{options: make([]*bitset.BitSet, len(candidates)), holder: map[uint]int{}, taken: x.noNodes(), tried: x.noNodes()}
	var left []int
	for i, c := range candidates {
		homes := x.homes(c)
		// A candidate with no home at all has another trouble. Anti-affinity does
		// not apply on a node without the label, and an autoscaler adds hosts.
		outsideDomains := homes.DifferenceCardinality(&topology.labelled) > 0
		if homes.None() || outsideDomains || (topologyKey == corev1.LabelHostname && x.Elastic(c)) {
			continue
		}
		m.options[i] = topology.firstNodes(homes)
		// After a failure the domains that were tried remain dead ends.
		if m.place(i) {
			m.tried.ClearAll()
		} else {
			left = append(left, i)
		}
	}
	return left
}

// canAllStayApart reports whether each candidate replaces a pod that has a domain
// to itself, on a node that the candidate may use too.
func (x *Index) canAllStayApart(candidates []Candidate, topologyKey string) bool {
	taken := map[string]bool{}
	for _, c := range candidates {
		if c.Replaces == nil || !x.HasHome(c, c.Replaces.Node) {
			return false
		}
		domain := x.snapshot.Node(c.Replaces.Node).Labels[topologyKey]
		if domain == "" || taken[domain] {
			return false
		}
		taken[domain] = true
	}
	return true
}

// matching gives domains to candidates. A domain is known by its first node.
type matching struct {
	options      []*bitset.BitSet
	holder       map[uint]int
	taken, tried *bitset.BitSet
}

// place finds a domain for a candidate, moving others along if it must.
func (m *matching) place(candidate int) bool {
	if domain, found := m.options[candidate].Difference(m.taken).NextSet(0); found {
		m.taken.Set(domain)
		m.holder[domain] = candidate
		return true
	}
	for {
		domain, found := m.options[candidate].Difference(m.tried).NextSet(0)
		if !found {
			return false
		}
		m.tried.Set(domain)
		if m.place(m.holder[domain]) {
			m.holder[domain] = candidate
			return true
		}
	}
}
