package placement

import (
	"math"

	"github.com/bits-and-blooms/bitset"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// spreadConstraint is a topology spread constraint with DoNotSchedule.
type spreadConstraint struct {
	selected            *selectedPods
	topologyKey         string
	maxSkew, minDomains int
	// honorsAffinity and honorsTaints say which nodes count as domains. By
	// default a cordoned node still does, and its drain leaves it the emptiest.
	honorsAffinity, honorsTaints bool
}

func (x *Index) newSpreadConstraint(owner resident, spec *corev1.TopologySpreadConstraint) *spreadConstraint {
	selected := x.selectPods(owner, &corev1.PodAffinityTerm{LabelSelector: spec.LabelSelector, MatchLabelKeys: spec.MatchLabelKeys}, false)
	matches := selected.includes
	// Here, unlike in an affinity term, the scheduler takes an empty selector to match no pod.
	empty := parseSelector(spec.LabelSelector).Empty() && onlyKeys(owner.Labels, spec.MatchLabelKeys) == ""
	selected.includes = func(pod resident) bool { return !empty && !pod.terminating && matches(pod) }
	return &spreadConstraint{
		selected:       &selected,
		topologyKey:    spec.TopologyKey,
		maxSkew:        max(int(spec.MaxSkew), 1),
		minDomains:     max(int(ptr.Deref(spec.MinDomains, 1)), 1),
		honorsAffinity: ptr.Deref(spec.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor,
		honorsTaints:   ptr.Deref(spec.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor,
	}
}

// satisfySpread returns the nodes that a pod's constraints allow; nil means all.
func (r *Rehearsal) satisfySpread(pod resident, constraints []*spreadConstraint, rules *nodeRules, open *bitset.BitSet, old *boundPod) *bitset.BitSet {
	if len(constraints) == 0 {
		return nil
	}
	labelled := r.labelledFor(constraints)
	allowed := labelled.Clone()
	for _, constraint := range constraints {
		counted := r.counted(constraint, labelled, rules, open)
		topology, counts := r.topology(constraint.topologyKey), r.countSelected(constraint.selected, old)
		limit := constraint.globalMinimum(topology, counts, counted) + constraint.maxSkew
		if constraint.selected.includes(pod) {
			limit--
		}
		allowed.InPlaceDifference(topology.over(limit, counts, counted))
	}
	return allowed
}

// labelledFor leaves out a node that lacks the label of one constraint, as it takes part in none.
func (r *Rehearsal) labelledFor(constraints []*spreadConstraint) *bitset.BitSet {
	labelled := r.existing()
	for _, constraint := range constraints {
		labelled.InPlaceIntersection(&r.topology(constraint.topologyKey).labelled)
	}
	return labelled
}

// counted returns a new set of the nodes that make a constraint's domains.
func (r *Rehearsal) counted(s *spreadConstraint, labelled *bitset.BitSet, rules *nodeRules, open *bitset.BitSet) *bitset.BitSet {
	counted := labelled.Clone()
	if s.honorsAffinity {
		counted.InPlaceIntersection(r.members(rules.selected))
	}
	if s.honorsTaints {
		counted.InPlaceIntersection(r.members(rules.tolerated()))
		counted.InPlaceIntersection(open)
	}
	return counted
}

// globalMinimum returns the number of pods in the emptiest domain of the
// counted nodes, or zero if there are fewer domains than the constraint wants.
func (s *spreadConstraint) globalMinimum(t *topology, counts podCounts, counted *bitset.BitSet) int {
	minimum := math.MaxInt
	single := t.single.Intersection(counted)
	domains := int(single.Count())
	if domains > 0 {
		minimum = counts.least(single)
	}
	for _, domain := range t.shared {
		nodes := domain.Intersection(counted)
		if nodes.Any() {
			minimum = min(minimum, counts.sum(nodes))
			domains++
		}
	}
	if domains < s.minDomains {
		return 0
	}
	return minimum
}

// over returns the nodes of the domains whose counted nodes have more pods than a limit.
func (t *topology) over(limit int, counts podCounts, counted *bitset.BitSet) *bitset.BitSet {
	over := t.single.Intersection(counts.moreThan(limit))
	over.InPlaceIntersection(counted)
	for _, domain := range t.shared {
		if counts.sum(domain.Intersection(counted)) > limit {
			over.InPlaceUnion(domain)
		}
	}
	return over
}

// Spreads reports whether a candidate has a topology spread constraint with DoNotSchedule.
func (x *Index) Spreads(c Candidate) bool { return len(x.peerRulesOf(c.resident).spread) > 0 }
