package placement

import (
	"slices"

	"github.com/bits-and-blooms/bitset"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// podAffinity is all the terms of a pod's required affinity. The scheduler
// counts only the pods that match every one of them.
type podAffinity struct {
	selected     selectedPods
	topologyKeys []string
}

func (x *Index) newPodAffinity(owner resident, terms []corev1.PodAffinityTerm) *podAffinity {
	if len(terms) == 0 {
		return nil
	}
	affinity := &podAffinity{}
	var each []selectedPods
	for i := range terms {
		// The owner was scheduled once, so its terms did find a namespace.
		const assumeAllNamespaces = true
		each = append(each, x.selectPods(owner, &terms[i], assumeAllNamespaces))
		affinity.topologyKeys = append(affinity.topologyKeys, terms[i].TopologyKey)
	}
	affinity.selected = each[0]
	affinity.selected.includes = func(pod resident) bool {
		return !slices.ContainsFunc(each, func(term selectedPods) bool { return !term.includes(pod) })
	}
	return affinity
}

// satisfyAffinity returns the nodes that a pod's affinity allows; nil means all.
func (r *Rehearsal) satisfyAffinity(pod resident, affinity *podAffinity, old *boundPod) *bitset.BitSet {
	if affinity == nil {
		return nil
	}
	occupied := r.occupied(r.countSelected(&affinity.selected, old))
	labelled, near := r.existing(), r.existing()
	anyMatch := false
	for _, key := range affinity.topologyKeys {
		topology := r.topology(key)
		domains := topology.domainsOf(occupied)
		anyMatch = anyMatch || domains.Any()
		near.InPlaceIntersection(domains)
		labelled.InPlaceIntersection(&topology.labelled)
	}
	// The first of some pods that seek one another may start in any domain.
	if !anyMatch && affinity.selected.includes(pod) {
		return labelled
	}
	return near
}

// HasPodAffinity reports whether a candidate requires other pods beside it.
func (x *Index) HasPodAffinity(c Candidate) bool { return x.peerRulesOf(c.resident).affinity != nil }

// NeedsPodsOn reports whether a candidate's affinity can be met only by pods on these nodes.
func (x *Index) NeedsPodsOn(c Candidate, nodes []string) bool {
	affinity := x.peerRulesOf(c.resident).affinity
	return affinity != nil && slices.ContainsFunc(affinity.topologyKeys, func(key string) bool {
		return x.Named(nodes...).bits.IsSuperSet(x.topology(key).domainsOf(x.homes(c)))
	})
}

// occupied returns a new set of the existing nodes that have any of some pods.
func (r *Rehearsal) occupied(counts podCounts) *bitset.BitSet {
	return counts.moreThan(0).Difference(&r.removed)
}

// antiAffinityTerm is one term of a pod's required anti-affinity.
type antiAffinityTerm struct {
	selected    selectedPods
	topologyKey string
	// owners is for a term that no pod of the Snapshot has.
	owners podSet
}

func (x *Index) newAntiAffinityTerm(owner resident, spec *corev1.PodAffinityTerm) *antiAffinityTerm {
	term := &antiAffinityTerm{selected: x.selectPods(owner, spec, false), topologyKey: spec.TopologyKey}
	term.owners.includes = func(pod resident) bool { return slices.Contains(x.peerRulesOf(pod).antiAffinity, term) }
	return term
}

// antiAffinities is the terms of the pods of one scope. Anti-affinity works both
// ways: those terms keep a newcomer away even if it has none of its own.
type antiAffinities struct {
	terms  termsByLabel
	owners map[*antiAffinityTerm]*podSet
}

// scopeOf returns the namespace of the pods that a pod's rules are about, or allNamespaces.
func scopeOf(pod resident) string {
	if pod.Scheduling.Peers.SpanNamespaces {
		return allNamespaces
	}
	return pod.Namespace
}

func (x *Index) antiAffinitiesOf(scope string) *antiAffinities {
	return x.antiAffinities.get(scope, func() *antiAffinities {
		found := &antiAffinities{terms: termsByLabel{}, owners: map[*antiAffinityTerm]*podSet{}}
		pods := x.snapshot.PodsIn(scope)
		if scope == allNamespaces {
			pods = x.snapshot.PodsSpanningNamespaces()
		}
		for _, pod := range pods {
			if scopeOf(residentOf(pod)) != scope {
				continue
			}
			for _, term := range x.peerRulesOf(residentOf(pod)).antiAffinity {
				if found.owners[term] == nil {
					found.owners[term] = &podSet{includes: term.owners.includes}
					found.terms.add(term)
				}
				found.owners[term].among = append(found.owners[term].among, pod)
			}
		}
		return found
	})
}

// termsByLabel files each term under a label that all the pods it selects have.
type termsByLabel map[label][]*antiAffinityTerm

func (t termsByLabel) add(term *antiAffinityTerm) {
	t[term.selected.label] = append(t[term.selected.label], term)
}

// selecting returns the terms that apply to a pod.
func (t termsByLabel) selecting(pod resident) []*antiAffinityTerm {
	if len(t) == 0 {
		return nil
	}
	var terms []*antiAffinityTerm
	for _, namespace := range [...]string{pod.Namespace, allNamespaces} {
		terms = append(terms, t[label{labelKey: labelKey{namespace: namespace}}]...)
		for key, value := range pod.Labels.All() {
			terms = append(terms, t[label{labelKey{namespace, key}, value}]...)
		}
	}
	return slices.DeleteFunc(terms, func(term *antiAffinityTerm) bool { return !term.selected.includes(pod) })
}

// conflict is some pods with which a candidate may not share a domain.
type conflict struct {
	pods   *podSet
	counts podCounts
	// topology is nil if it is only their nodes that it may not share.
	topology *topology
}

func (r *Rehearsal) antiAffinityConflicts(pod resident, rules peerRules, old *boundPod) []conflict {
	var conflicts []conflict
	for _, term := range rules.antiAffinity {
		conflicts = append(conflicts, conflict{&term.selected.podSet, r.countSelected(&term.selected, old), r.topology(term.topologyKey)})
	}
	keepAwayFrom := func(owners *podSet, term *antiAffinityTerm) {
		conflicts = append(conflicts, conflict{owners, r.count(owners, r.byTerm[term], old), r.topology(term.topologyKey)})
	}
	for _, scope := range [...]string{pod.Namespace, allNamespaces} {
		existing := r.index.antiAffinitiesOf(scope)
		for _, term := range existing.terms.selecting(pod) {
			keepAwayFrom(existing.owners[term], term)
		}
	}
	for _, term := range r.newTerms.selecting(pod) {
		keepAwayFrom(&term.owners, term)
	}
	return conflicts
}

// freeOf returns the nodes that no conflict rules out; nil means all.
func (r *Rehearsal) freeOf(conflicts []conflict) *bitset.BitSet {
	if len(conflicts) == 0 {
		return nil
	}
	free := r.existing()
	for _, c := range conflicts {
		ruledOut := r.occupied(c.counts)
		if c.topology != nil {
			ruledOut = c.topology.domainsOf(ruledOut)
		}
		free.InPlaceDifference(ruledOut)
	}
	return free
}

// AntiAffinityWith returns a pod whose presence keeps a candidate off a node
// under anti-affinity, or nil. It serves to explain that Obstacle.
func (x *Index) AntiAffinityWith(c Candidate, node *cluster.Node) *cluster.Pod {
	x.note(c.resident, nil)
	r := x.Rehearse()
	here := x.noNodes().Set(x.ids[node.Name])
	var pods []*cluster.Pod
	for _, conflict := range r.antiAffinityConflicts(c.resident, x.peerRulesOf(c.resident), r.current(c)) {
		id, found := conflict.topology.domainsOf(here).Intersection(conflict.counts.moreThan(0)).NextSet(0)
		if !found {
			continue
		}
		for _, pod := range x.snapshot.PodsOn(r.node(id).Name) {
			if pod != c.Replaces && conflict.pods.includes(residentOf(pod)) {
				pods = append(pods, pod)
			}
		}
	}
	if pods == nil {
		return nil
	}
	// A Snapshot's pods have no order, and the answer must not change with it.
	return slices.MinFunc(pods, func(a, b *cluster.Pod) int { return a.Ref().Compare(b.Ref()) })
}

// Separations returns the topology keys over which c's anti-affinity keeps it
// apart from other, which may be c itself.
func (x *Index) Separations(c, other Candidate) []string {
	var keys []string
	for _, term := range x.peerRulesOf(c.resident).antiAffinity {
		if term.selected.includes(other.resident) && !slices.Contains(keys, term.topologyKey) {
			keys = append(keys, term.topologyKey)
		}
	}
	return keys
}
