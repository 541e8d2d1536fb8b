package placement

import (
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"
)

// SpreadLimits says what the rules that spread a group's members can come to, wherever the
// scheduler puts them. It only counts pods and domains, so a "may" need not be within reach.
// Its methods are false of nil.
type SpreadLimits struct {
	index   *Index
	members []Candidate
	// nodesAtATime is the most that are drained together.
	nodesAtATime int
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

// SpreadLimits returns nil if the members have no such rules.
func (x *Index) SpreadLimits(members []Candidate, nodesAtATime int) *SpreadLimits {
	l := &SpreadLimits{index: x, members: members, nodesAtATime: nodesAtATime}
	if !slices.ContainsFunc(members, func(c Candidate) bool { return l.constraintsOf(c) != nil }) {
		return nil
	}
	for member, c := range members {
		homes := x.homes(c)
		i := slices.IndexFunc(l.kinds, func(kind sharedHomes) bool { return kind.nodes.Equal(homes) })
		if i < 0 {
			i, l.kinds = len(l.kinds), append(l.kinds, sharedHomes{nodes: homes})
		}
		l.kinds[i].members = append(l.kinds[i].members, member)
	}
	return l
}

// constraintsOf takes anti-affinity among the members for a constraint that never has domains
// enough. They compete under it only when several are evicted from different nodes.
func (l *SpreadLimits) constraintsOf(c Candidate) []*spreadConstraint {
	rules := l.index.peerRulesOf(c.resident)
	constraints := slices.Clip(rules.spread)
	for _, term := range rules.antiAffinity {
		if l.nodesAtATime > 1 && term.selected.includes(c.resident) {
			constraints = append(constraints, &spreadConstraint{
				selected: &term.selected, topologyKey: term.topologyKey, maxSkew: 1, minDomains: math.MaxInt, honorsAffinity: true,
			})
		}
	}
	return constraints
}

func (l *SpreadLimits) anyConstraint(c Candidate, holds func(*spreadConstraint) bool) bool {
	return l != nil && slices.ContainsFunc(l.constraintsOf(c), holds)
}

// CrossesDomains reports whether a candidate has homes in several domains of one of its topology spread constraints.
func (x *Index) CrossesDomains(c Candidate) bool {
	return slices.ContainsFunc(x.peerRulesOf(c.resident).spread, func(s *spreadConstraint) bool { return x.domains(s, x.homes(c)) > 1 })
}

// OnlyEntersEmptyDomain is true of a member whose constraint has no more pods than domains.
func (l *SpreadLimits) OnlyEntersEmptyDomain(c Candidate) bool {
	return l.anyConstraint(c, func(s *spreadConstraint) bool {
		return s.maxSkew == 1 && !s.honorsTaints && s.selected.includes(c.resident) && l.pods(s) <= l.index.domains(s, l.counted(s, c))
	})
}

// IsTight is false if neither MayStrand nor MayBar holds of any member and any nodes. That
// spares a large cluster the questions for each wave.
func (l *SpreadLimits) IsTight() bool {
	return l != nil && slices.ContainsFunc(l.kinds, func(kind sharedHomes) bool {
		c := l.members[kind.members[0]]
		return l.MayBar(c, nil) || l.anyConstraint(c, func(s *spreadConstraint) bool {
			lost := min(l.index.topology(s.topologyKey).countWithAtMost(l.nodesAtATime, kind.nodes), l.nodesAtATime)
			mayLoseOwnDomain := lost > 0 || (s.honorsTaints && l.nodesAtATime > 1)
			return mayLoseOwnDomain && l.rivals(s, kind.nodes) >= (l.index.domains(s, kind.nodes)-lost)*s.maxSkew
		})
	})
}

// MayStrand reports whether other pods can fill every domain that is left to a member while
// some nodes are drained, with a peer still on those nodes.
func (l *SpreadLimits) MayStrand(c Candidate, nodes []string) bool {
	return l.anyConstraint(c, func(s *spreadConstraint) bool {
		x, homes := l.index, l.index.homes(c)
		drained, counted := x.Named(nodes...).bits, l.counted(s, c)
		if s.honorsTaints {
			counted.InPlaceDifference(drained)
		}
		refuges := homes.Difference(drained)
		left, all, full := x.domains(s, refuges), x.domains(s, counted), s.maxSkew
		// Under nodeTaintsPolicy: Honor, a peer on a drained node leaves its domain emptier at once.
		mayLoseOwnDomain := left < x.domains(s, homes) || (s.honorsTaints && x.domains(s, drained) > 1)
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
// included, by the time that some nodes are back from their drain.
func (l *SpreadLimits) MayBar(c Candidate, nodes []string) bool {
	return l.anyConstraint(c, func(s *spreadConstraint) bool {
		// Otherwise peers go only to the emptiest domain, unless they too have had to wait for the nodes.
		maySkew := s.maxSkew > 1 || s.honorsTaints
		if !maySkew && len(nodes) < 2 {
			return false
		}
		x, homes := l.index, l.index.homes(c)
		left, own := x.domains(s, homes), x.topology(s.topologyKey).domainsOf(homes)
		mayCome := func(kind sharedHomes) bool {
			return kind.hasAnyOf(own) && x.domains(s, kind.nodes) > 1 && (maySkew || l.MayStrand(l.members[kind.members[0]], nodes))
		}
		return l.rivals(s, homes) >= left*s.maxSkew && left < x.domains(s, l.counted(s, c)) && slices.ContainsFunc(l.kinds, mayCome)
	})
}

// MustBar returns the index of a member that shares its domains with more members than their
// constraint lets in again, as too few pods can be in the other domains.
func (l *SpreadLimits) MustBar() (member int, found bool) {
	if l == nil {
		return 0, false
	}
	x := l.index
	for _, kind := range l.kinds {
		c := l.members[kind.members[0]]
		isOverfilled := func(s *spreadConstraint) bool {
			confined, left := 0, x.domains(s, kind.nodes)
			for _, i := range kind.members {
				if slices.Contains(l.constraintsOf(l.members[i]), s) && s.selected.includes(l.members[i].resident) {
					confined++
				}
			}
			others := x.domains(s, l.counted(s, c)) - left
			return !s.honorsTaints && left > 0 && others > 0 && confined > left*((l.pods(s)-confined)/others+s.maxSkew)
		}
		if l.anyConstraint(c, isOverfilled) {
			return kind.members[len(kind.members)-1], true
		}
	}
	return 0, false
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

// counted returns a new set of the nodes that make a constraint's domains while none is drained.
func (l *SpreadLimits) counted(s *spreadConstraint, c Candidate) *bitset.BitSet {
	r, rules := l.index.Rehearse(), l.index.nodeRulesOf(c.Scheduling.Nodes)
	return r.counted(s, r.labelledFor(l.index.peerRulesOf(c.resident).spread), rules, l.index.all.bits)
}

func (x *Index) domains(s *spreadConstraint, nodes *bitset.BitSet) int {
	return x.topology(s.topologyKey).countWithAtMost(math.MaxInt, nodes)
}
