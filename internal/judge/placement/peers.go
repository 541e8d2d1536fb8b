package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// peerSpec is a pod's rules about other pods, as its spec has them.
type peerSpec struct {
	affinity, antiAffinity []corev1.PodAffinityTerm
	spread                 []corev1.TopologySpreadConstraint
	// ownKeys are those of the pod's own labels that the rules refer to.
	ownKeys []string
}

func decodePeerSpec(rules cluster.PeerRules) *peerSpec {
	pod := rules.Spec()
	spec := &peerSpec{spread: pod.TopologySpreadConstraints}
	if pod.Affinity != nil && pod.Affinity.PodAffinity != nil {
		spec.affinity = pod.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if pod.Affinity != nil && pod.Affinity.PodAntiAffinity != nil {
		spec.antiAffinity = pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	for _, term := range slices.Concat(spec.affinity, spec.antiAffinity) {
		spec.ownKeys = slices.Concat(spec.ownKeys, term.MatchLabelKeys, term.MismatchLabelKeys)
	}
	for _, constraint := range spec.spread {
		spec.ownKeys = append(spec.ownKeys, constraint.MatchLabelKeys...)
	}
	return spec
}

// peerRules is a peerSpec with its selectors resolved for one kind of pod.
type peerRules struct {
	affinity     *podAffinity
	antiAffinity []*antiAffinityTerm
	spread       []*spreadConstraint
}

// peerRulesKey holds only the labels that the rules refer to, so that the pods
// of a StatefulSet share their peerRules.
type peerRulesKey struct {
	rules     cluster.PeerRules
	namespace string
	labels    cluster.Labels
}

func (x *Index) peerRulesOf(pod resident) peerRules {
	packed := pod.Scheduling.Peers
	if packed.IsZero() {
		return peerRules{}
	}
	spec := x.peerSpecs.get(packed, func() *peerSpec { return decodePeerSpec(packed) })
	key := peerRulesKey{packed, pod.Namespace, onlyKeys(pod.Labels, spec.ownKeys)}
	return x.peerRules.get(key, func() peerRules {
		rules := peerRules{affinity: x.newPodAffinity(pod, spec.affinity)}
		for i := range spec.antiAffinity {
			rules.antiAffinity = append(rules.antiAffinity, x.newAntiAffinityTerm(pod, &spec.antiAffinity[i]))
		}
		for i := range spec.spread {
			rules.spread = append(rules.spread, x.newSpreadConstraint(pod, &spec.spread[i]))
		}
		return rules
	})
}

func onlyKeys(all cluster.Labels, keys []string) cluster.Labels {
	if len(keys) == 0 {
		return ""
	}
	kept := map[string]string{}
	for _, key := range keys {
		if value, has := all.Lookup(key); has {
			kept[key] = value
		}
	}
	return cluster.NewLabels(kept)
}
