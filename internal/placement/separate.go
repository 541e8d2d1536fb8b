package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Unplaceable returns the indexes of the candidates that are left over when
// each must have a domain of its own, trying the earlier ones first. It is a
// maximum bipartite matching, since a greedy choice could take the only
// domain that a later candidate's volume allows.
func (x *Index) Unplaceable(candidates []Candidate, topologyKey string) []int {
	m := matching{options: make([][]string, len(candidates)), taken: make(map[string]int, len(candidates))}
	var left []int
	for i, c := range candidates {
		domains, constrained := x.domainsFor(c, topologyKey, len(candidates))
		m.options[i] = domains
		if constrained && !m.place(i, map[string]bool{}) {
			left = append(left, i)
		}
	}
	return left
}

// domainsFor lists a candidate's domains, unless it has enough to be placed
// whatever the others take. One with no home at all has another trouble.
func (x *Index) domainsFor(c Candidate, key string, enough int) (domains []string, constrained bool) {
	if key == corev1.LabelHostname && x.Elastic(c) {
		return nil, false
	}
	for node := range x.Homes(c) {
		domain, labelled := node.Labels[key]
		if !labelled {
			return nil, false
		}
		if !slices.Contains(domains, domain) {
			if domains = append(domains, domain); len(domains) >= enough {
				return nil, false
			}
		}
	}
	return domains, len(domains) > 0
}

type matching struct {
	options [][]string
	taken   map[string]int
}

// place finds a domain for a candidate, moving others along if it must.
func (m *matching) place(candidate int, tried map[string]bool) bool {
	for _, domain := range m.options[candidate] {
		if tried[domain] {
			continue
		}
		tried[domain] = true
		if holder, held := m.taken[domain]; !held || m.place(holder, tried) {
			m.taken[domain] = candidate
			return true
		}
	}
	return false
}
