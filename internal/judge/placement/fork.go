package placement

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// whereabouts is where a candidate was before a move. pod is nil if it had no node.
type whereabouts struct {
	candidate types.NamespacedName
	pod       *boundPod
}

// Fork returns a function that takes back all that is done until it is called.
// Forks nest, and cost only what is done in them.
func (r *Rehearsal) Fork() (discard func()) {
	outer, journal, size := r.journal, []whereabouts{}, r.size()
	drained, reopened, removed := r.drained.Clone(), r.reopened.Clone(), r.removed.Clone()
	r.journal = &journal
	return func() {
		for _, was := range slices.Backward(journal) {
			if now := r.moved[was.candidate]; now != nil {
				r.record(change{now, -1})
			}
			if was.pod != nil {
				r.record(change{was.pod, +1})
			}
			r.moved[was.candidate] = was.pod
		}
		r.journal, r.drained, r.reopened, r.removed = outer, *drained, *reopened, *removed
		for id := size; id < r.size(); id++ {
			r.removed.Set(id)
			// If the node were added again, it would share its hostname with this one.
			for _, grown := range r.grownTopologies {
				grown.removeIfSingle(id, r.node(id))
			}
		}
	}
}
