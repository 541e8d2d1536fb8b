package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// term is one term of a pod's required anti-affinity.
type term struct {
	corev1.PodAffinityTerm
	selector labels.Selector
}

func (x *Index) antiAffinity(rules cluster.PeerRules) []term {
	if rules.IsZero() {
		return nil
	}
	terms, ok := x.peers[rules]
	if !ok {
		if affinity := rules.Spec().Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
			for _, t := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
				// The API server refuses a pod whose selector does not parse.
				if selector, err := metav1.LabelSelectorAsSelector(t.LabelSelector); err == nil {
					terms = append(terms, term{t, selector})
				}
			}
		}
		x.peers[rules] = terms
	}
	return terms
}

// subject is a pod as an affinity term sees it.
type subject struct {
	namespace string
	labels    cluster.Labels
}

// selects reports whether a term of one pod applies to another.
func (t *term) selects(owner, other subject) bool {
	if !t.coversNamespace(owner.namespace, other.namespace) || !t.selector.Matches(other.labels) {
		return false
	}
	// A template's keys are not yet merged into its selector, as a pod's are.
	differs := func(key string) bool { return owner.labels.Has(key) && owner.labels.Get(key) != other.labels.Get(key) }
	agrees := func(key string) bool { return owner.labels.Has(key) && !differs(key) }
	return !slices.ContainsFunc(t.MatchLabelKeys, differs) && !slices.ContainsFunc(t.MismatchLabelKeys, agrees)
}

// coversNamespace matches a namespace selector against the one label that
// every namespace has, since Namespaces are not read.
func (t *term) coversNamespace(own, other string) bool {
	if t.NamespaceSelector == nil {
		return slices.Contains(t.Namespaces, other) || len(t.Namespaces) == 0 && own == other
	}
	selector, err := metav1.LabelSelectorAsSelector(t.NamespaceSelector)
	return slices.Contains(t.Namespaces, other) || err == nil && selector.Matches(labels.Set{corev1.LabelMetadataName: other})
}

// Separations returns the topology keys over which c's rules keep it apart
// from other, which may be c itself.
func (x *Index) Separations(c, other Candidate) []string {
	var keys []string
	terms := x.antiAffinity(c.Scheduling.Peers)
	for i := range terms {
		if terms[i].selects(subject{c.Namespace, c.Labels}, subject{other.Namespace, other.Labels}) {
			keys = append(keys, terms[i].TopologyKey)
		}
	}
	return keys
}

// Repellent returns a pod that required anti-affinity, the candidate's or its
// own, keeps the candidate off a node for; or nil. Of the other pods' rules
// only those on the node itself are read, which covers separation by host.
func (x *Index) Repellent(c Candidate, node *cluster.Node) *cluster.Pod {
	self := subject{c.Namespace, c.Labels}
	terms := x.antiAffinity(c.Scheduling.Peers)
	for i := range terms {
		domain, labelled := node.Labels[terms[i].TopologyKey]
		if !labelled {
			continue
		}
		for _, neighbour := range x.Labelled(terms[i].TopologyKey, domain) {
			if pod := x.firstPod(neighbour, c, func(pod *cluster.Pod) bool {
				return terms[i].selects(self, subject{pod.Namespace, pod.Labels})
			}); pod != nil {
				return pod
			}
		}
	}
	return x.firstPod(node, c, func(pod *cluster.Pod) bool {
		return slices.ContainsFunc(x.antiAffinity(pod.Scheduling.Peers), func(t term) bool {
			_, labelled := node.Labels[t.TopologyKey]
			return labelled && t.selects(subject{pod.Namespace, pod.Labels}, self)
		})
	})
}

// firstPod picks by name, so that the answer does not depend on list order.
func (x *Index) firstPod(node *cluster.Node, c Candidate, matches func(*cluster.Pod) bool) *cluster.Pod {
	var first *cluster.Pod
	for _, pod := range x.snapshot.PodsOn(node.Name) {
		if pod != c.Replaces && matches(pod) && (first == nil || pod.Ref().Compare(first.Ref()) < 0) {
			first = pod
		}
	}
	return first
}
