package rebalance

import (
	"k8s.io/apimachinery/pkg/types"
)

// verb is one of the five things that the rebalancer can do to a cluster.
type verb string

const (
	consume verb = "remove the consent from claim"
	fence   verb = "fence node"
	unfence verb = "lift the fence from node"
	evict   verb = "evict pod"
	drop    verb = "delete claim"
)

// effect is one write. Doing it twice does no more than doing it once.
type effect struct {
	verb            verb
	namespace, name string
	// uid is the pod's or claim's: the write must fail on any other.
	uid types.UID
	// annotations are those to consume, with the values that they must have.
	annotations map[string]string
}

func (e effect) String() string { return string(e.verb) + " " + e.name }

// decision is what to do next: the effects, in order, and once they have all
// succeeded, the journal to write.
type decision struct {
	effects []effect
	next    *journal
	// waiting says what for, when there is nothing to do.
	waiting string
}

func (d decision) idle() bool { return d.effects == nil && d.next == nil }

func (d decision) after(effects ...effect) decision {
	d.effects = effects
	return d
}

func onNodes(v verb, nodes []string) []effect {
	var effects []effect
	for _, node := range nodes {
		effects = append(effects, effect{verb: v, name: node})
	}
	return effects
}

func dropping(claims []claimID) []effect {
	var effects []effect
	for _, claim := range claims {
		effects = append(effects, effect{verb: drop, namespace: claim.Namespace, name: claim.Name, uid: claim.UID})
	}
	return effects
}

// consuming removes whatever consent the claims of these names have now.
func (w *world) consuming(claims []claimID) []effect {
	var effects []effect
	for _, id := range claims {
		if claim := w.claim(id); claim != nil {
			if annotations := w.consents().Annotations(claim); len(annotations) > 0 {
				effects = append(effects, effect{consume, claim.Namespace, claim.Name, claim.UID, annotations})
			}
		}
	}
	return effects
}
