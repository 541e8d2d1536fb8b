package placement

import (
	"k8s.io/apimachinery/pkg/types"
)

// boundPod is a pod on the node with this id.
type boundPod struct {
	resident
	node uint
}

// change is a pod's arrival on its node (+1) or its departure (-1).
type change struct {
	*boundPod
	delta int
}

// podChanges is what a Rehearsal has done to the pods. The changes are filed
// in the ways that rules look pods up, so that each rule reads only those that
// may concern it, and each of them once.
type podChanges struct {
	// moved has the pods that are not where the Snapshot has them. Nil is Pending.
	moved map[types.NamespacedName]*boundPod

	changes []change
	byLabel map[labelScope]*changesByValue
	byTerm  map[*antiAffinityTerm][]change
	byPort  map[hostPort][]change
	// newTerms are anti-affinity terms that no pod of the Snapshot has.
	newTerms termsByLabel

	counts map[*podSet]*changedCounts
}

// labelScope is a label's key, in all namespaces together or in each apart.
type labelScope struct {
	key           string
	allNamespaces bool
}

type changesByValue struct {
	changes map[label][]change
	// filed is how many of the rehearsal's changes have been looked at.
	filed int
}

type changedCounts struct {
	podCounts
	// applied is how many of the changes that concern the set are in the counts.
	applied int
}

// current returns the pod that a candidate replaces, or nil if that has no node.
func (r *Rehearsal) current(c Candidate) *boundPod {
	if pod, moved := r.moved[c.key()]; moved {
		return pod
	}
	if c.Replaces == nil {
		return nil
	}
	id, bound := r.index.nodeOf(c.Replaces)
	if !bound {
		return nil
	}
	return &boundPod{residentOf(c.Replaces), id}
}

func (r *Rehearsal) setCurrent(c Candidate, pod *boundPod) {
	if r.moved == nil {
		r.moved = map[types.NamespacedName]*boundPod{}
	}
	r.moved[c.key()] = pod
}

func (r *Rehearsal) record(c change) {
	if r.changes == nil {
		r.byLabel, r.counts = map[labelScope]*changesByValue{}, map[*podSet]*changedCounts{}
		r.byTerm, r.byPort, r.newTerms = map[*antiAffinityTerm][]change{}, map[hostPort][]change{}, termsByLabel{}
	}
	r.changes = append(r.changes, c)
	r.index.note(c.resident, c.boundPod)
	r.setFree(c.node, r.freeAfter(c))
	for _, term := range r.index.peerRulesOf(c.resident).antiAffinity {
		if r.byTerm[term] == nil && r.index.antiAffinitiesOf(scopeOf(c.resident)).owners[term] == nil {
			r.newTerms.add(term)
		}
		r.byTerm[term] = append(r.byTerm[term], c)
	}
	for _, port := range c.portsTaken() {
		r.byPort[port] = append(r.byPort[port], c)
	}
}

// changesTo returns the changes to pods that have a label, oldest first.
func (r *Rehearsal) changesTo(wanted label) []change {
	if r.changes == nil {
		return nil
	}
	scope := labelScope{wanted.key, wanted.namespace == allNamespaces}
	file := r.byLabel[scope]
	if file == nil {
		file = &changesByValue{changes: map[label][]change{}}
		r.byLabel[scope] = file
	}
	for _, c := range r.changes[file.filed:] {
		has := label{labelKey{c.Namespace, scope.key}, c.Labels.Get(scope.key)}
		if scope.allNamespaces {
			has.namespace = allNamespaces
		}
		file.changes[has] = append(file.changes[has], c)
	}
	file.filed = len(r.changes)
	return file.changes[wanted]
}

// count returns where a set's pods are now, leaving out the old pod, which may
// be nil. changes must hold every change to the set, and may hold others.
func (r *Rehearsal) count(set *podSet, changes []change, old *boundPod) podCounts {
	counts := r.index.count(set)
	if len(changes) > 0 {
		changed := r.counts[set]
		if changed == nil {
			changed = &changedCounts{podCounts: counts.clone()}
			r.counts[set] = changed
		}
		for _, c := range changes[changed.applied:] {
			if set.includes(c.resident) {
				changed.add(c.node, c.delta)
			}
		}
		changed.applied = len(changes)
		counts = changed.podCounts
	}
	if old != nil && set.includes(old.resident) {
		counts = counts.clone()
		counts.add(old.node, -1)
	}
	return counts
}

// countSelected is count for the pods that a rule selects.
func (r *Rehearsal) countSelected(selected *selectedPods, old *boundPod) podCounts {
	return r.count(&selected.podSet, r.changesTo(selected.label), old)
}
