package placement

import (
	"slices"

	"github.com/bits-and-blooms/bitset"
)

// SpreadLimits says what the topology spread constraints of a group's members can come to,
// wherever the scheduler puts them. It only counts pods and domains, so a "may" need not be within reach.
type SpreadLimits struct {
	index   *Index
	members []Candidate
	// kinds has each set of homes once, as nearly all the members of a group have the same.
	kinds []sharedHomes
}

type sharedHomes struct {
	nodes   *bitset.BitSet
	members []int
}

func (h sharedHomes) hasAnyOf(nodes *bitset.BitSet) bool {
	return h.nodes.IntersectionCardinality(nodes) > 0
}

// SpreadLimits returns nil if the members' places make no difference to their constraints.
func (x *Index) SpreadLimits(members []Candidate) *SpreadLimits {
	honorsTaints := func(s *spreadConstraint) bool { return s.honorsTaints }
	if !slices.ContainsFunc(members, func(c Candidate) bool { return x.CrossesDomains(c) || x.anyConstraint(c, honorsTaints) }) {
		return nil
	}
	limits := &SpreadLimits{index: x, members: members}
	for member, c := range members {
		homes := x.homes(c)
		i := slices.IndexFunc(limits.kinds, func(kind sharedHomes) bool { return kind.nodes.Equal(homes) })
		if i < 0 {
			i, limits.kinds = len(limits.kinds), append(limits.kinds, sharedHomes{nodes: homes})
		}
		limits.kinds[i].members = append(limits.kinds[i].members, member)
	}
	return limits
}

// CrossesDomains reports whether a candidate has homes in several domains of one of its constraints.
func (x *Index) CrossesDomains(c Candidate) bool {
	return x.anyConstraint(c, func(s *spreadConstraint) bool { return x.domains(s, x.homes(c)) > 1 })
}

// OnlyEntersEmptyDomain is true of a member whose constraint has no more pods than domains.
func (l *SpreadLimits) OnlyEntersEmptyDomain(c Candidate) bool {
	return l != nil && l.index.anyConstraint(c, func(s *spreadConstraint) bool {
		return s.maxSkew == 1 && !s.honorsTaints && s.selected.includes(c.resident) && l.pods(s) <= l.index.domains(s, l.counted(s, c))
	})
}

// MayStrand reports whether other pods can fill every domain that is left to a member while
// some nodes are drained, with a peer still on those nodes.
func (l *SpreadLimits) MayStrand(c Candidate, nodes []string) bool {
	return l != nil && l.index.anyConstraint(c, func(s *spreadConstraint) bool {
		x := l.index
		drained, counted := x.Named(nodes...).bits, l.counted(s, c)
		if s.honorsTaints {
			counted = counted.Difference(drained)
		}
		refuges := x.homes(c).Difference(drained)
		left, all, full := x.domains(s, refuges), x.domains(s, counted), s.maxSkew
		// Under nodeTaintsPolicy: Honor, a peer on a drained node leaves its domain emptier at once.
		mayLoseOwnDomain := left < x.domains(s, x.homes(c)) || (s.honorsTaints && x.domains(s, drained) > 1)
		switch {
		case !mayLoseOwnDomain, all == left && all >= s.minDomains:
			return false
		case all == left+1 && all >= s.minDomains && !s.honorsTaints:
			// The emptiest domain is then its own, which still has the peer.
			full++
		}
		rivals, open := l.rivals(s, refuges), x.topology(s.topologyKey).domainsOf(refuges)
		// The peer fills none of them. It is one of the rivals, unless another member can be there.
		if !slices.ContainsFunc(l.kinds, func(kind sharedHomes) bool { return kind.hasAnyOf(drained) && !kind.hasAnyOf(open) }) {
			rivals--
		}
		return rivals >= left*full
	})
}

// MayBar reports whether peers can come to fill every domain that a member can use, its own
// included. Under a skew of one they go only to the emptiest, unless a drain hides that from them.
func (l *SpreadLimits) MayBar(c Candidate, nodesAtATime int) bool {
	return l != nil && l.index.anyConstraint(c, func(s *spreadConstraint) bool {
		x, homes := l.index, l.index.homes(c)
		own := x.topology(s.topologyKey).domainsOf(homes)
		mayCome := func(kind sharedHomes) bool { return kind.hasAnyOf(own) && x.domains(s, kind.nodes) > 1 }
		maySkew := s.maxSkew > 1 || s.honorsTaints || nodesAtATime > 1
		left := x.domains(s, homes)
		return maySkew && left < x.domains(s, l.counted(s, c)) && slices.ContainsFunc(l.kinds, mayCome) && l.rivals(s, homes) >= left*s.maxSkew
	})
}

// MustBar returns the index of a member that shares its domains with more members than their
// constraint lets in again, as too few pods can be in the other domains. Otherwise it returns -1.
func (l *SpreadLimits) MustBar() int {
	if l == nil {
		return -1
	}
	x := l.index
	for _, kind := range l.kinds {
		c := l.members[kind.members[0]]
		isOverfilled := func(s *spreadConstraint) bool {
			confined, left := 0, x.domains(s, kind.nodes)
			for _, i := range kind.members {
				if slices.Contains(x.peerRulesOf(l.members[i].resident).spread, s) && s.selected.includes(l.members[i].resident) {
					confined++
				}
			}
			others := x.domains(s, l.counted(s, c)) - left
			return !s.honorsTaints && left > 0 && others > 0 && confined > left*((l.pods(s)-confined)/others+s.maxSkew)
		}
		if x.anyConstraint(c, isOverfilled) {
			return kind.members[len(kind.members)-1]
		}
	}
	return -1
}

// pods counts the members that are missing too, as they will be back.
func (l *SpreadLimits) pods(s *spreadConstraint) int {
	return max(l.index.count(&s.selected.podSet).sum(l.index.all.bits), len(l.members))
}

// rivals counts the other pods that can be in the domains of some of a member's homes.
func (l *SpreadLimits) rivals(s *spreadConstraint, homes *bitset.BitSet) int {
	rivals, domains := l.pods(s)-1, l.index.topology(s.topologyKey).domainsOf(homes)
	for _, kind := range l.kinds {
		if !kind.hasAnyOf(domains) {
			rivals -= len(kind.members)
		}
	}
	return rivals
}

// counted returns the nodes that make a constraint's domains while none is drained.
func (l *SpreadLimits) counted(s *spreadConstraint, c Candidate) *bitset.BitSet {
	r, rules := l.index.Rehearse(), l.index.nodeRulesOf(c.Scheduling.Nodes)
	return r.counted(s, r.labelledFor(l.index.peerRulesOf(c.resident).spread), rules, l.index.all.bits)
}

func (x *Index) domains(s *spreadConstraint, nodes *bitset.BitSet) int {
	return int(x.topology(s.topologyKey).firstNodes(nodes).Count())
}

func (x *Index) anyConstraint(c Candidate, holds func(*spreadConstraint) bool) bool {
	return slices.ContainsFunc(x.peerRulesOf(c.resident).spread, holds)
}
