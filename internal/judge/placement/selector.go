package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

const allNamespaces = metav1.NamespaceAll

// labelKey is a label's key in one namespace, or in all. Every pod has the
// empty key, with the empty value.
type labelKey struct{ namespace, key string }

// label is the pods that have a labelKey with this value.
type label struct {
	labelKey
	value string
}

// selectedPods is the pods that a label selector picks.
type selectedPods struct {
	podSet
	// label is the rarest one that they all have. They are looked up by it.
	label label
}

// selectPods resolves a term of the owner's rules. Namespaces are not read, so
// a namespaceSelector that needs a label other than their name is taken to
// match the owner's namespace, or all if assumeAll is set.
func (x *Index) selectPods(owner resident, term *corev1.PodAffinityTerm, assumeAll bool) selectedPods {
	selector := parseSelector(term.LabelSelector)
	// The API server merges these keys into a pod's selector, but not into a template's.
	selector = requireOwners(selector, owner, term.MatchLabelKeys, selection.In)
	selector = requireOwners(selector, owner, term.MismatchLabelKeys, selection.NotIn)
	scope, covers := namespacesOf(owner.Namespace, term, assumeAll)

	var selected selectedPods
	selected.includes = func(pod resident) bool { return covers(pod.Namespace) && selector.Matches(pod.Labels) }
	selected.label, selected.among = x.rarestLabel(scope, selector)
	return selected
}

// PodsMatching returns the pods of a namespace that a selector picks, in no order.
func (x *Index) PodsMatching(namespace string, selector labels.Selector) []*cluster.Pod {
	_, pods := x.rarestLabel(namespace, selector)
	return slices.DeleteFunc(slices.Clone(pods), func(pod *cluster.Pod) bool { return !selector.Matches(pod.Labels) })
}

// rarestLabel returns, of the labels that a selector requires, the one that the fewest
// pods have, and those pods.
func (x *Index) rarestLabel(namespace string, selector labels.Selector) (rarest label, pods []*cluster.Pod) {
	rarest.namespace = namespace
	requirements, selectsAny := selector.Requirements()
	if !selectsAny {
		return rarest, nil
	}
	pods = x.podsIn(namespace)
	for _, requirement := range requirements {
		values := requirement.ValuesUnsorted()
		equality := requirement.Operator() == selection.Equals || requirement.Operator() == selection.In
		if !equality || len(values) != 1 {
			continue
		}
		required := label{labelKey{namespace, requirement.Key()}, values[0]}
		if having := x.podsWith(required); len(having) <= len(pods) {
			rarest, pods = required, having
		}
	}
	return rarest, pods
}

func parseSelector(selector *metav1.LabelSelector) labels.Selector {
	// Validating labels is most of the cost of parsing, and the API server has done it.
	if selector != nil && len(selector.MatchExpressions) == 0 {
		return labels.SelectorFromValidatedSet(selector.MatchLabels)
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		// The API server refuses such a pod.
		return labels.Nothing()
	}
	return parsed
}

// requireOwners narrows a selector by the owner's own values for some keys.
func requireOwners(selector labels.Selector, owner resident, keys []string, operator selection.Operator) labels.Selector {
	for _, key := range keys {
		value, has := owner.Labels.Lookup(key)
		if !has {
			continue
		}
		if requirement, err := labels.NewRequirement(key, operator, []string{value}); err == nil {
			selector = selector.Add(*requirement)
		}
	}
	return selector
}

// namespacesOf returns a term's one namespace, or allNamespaces if it may have
// several, and the test for whether it covers a namespace.
func namespacesOf(own string, term *corev1.PodAffinityTerm, assumeAll bool) (scope string, covers func(string) bool) {
	listed := term.Namespaces
	if term.NamespaceSelector == nil && len(listed) <= 1 {
		scope = own
		if len(listed) == 1 {
			scope = listed[0]
		}
		return scope, func(namespace string) bool { return namespace == scope }
	}
	requirements, selectsAny := parseSelector(term.NamespaceSelector).Requirements()
	return allNamespaces, func(namespace string) bool {
		fails := func(requirement labels.Requirement) bool {
			if requirement.Key() == corev1.LabelMetadataName {
				return !requirement.Matches(labels.Set{corev1.LabelMetadataName: namespace})
			}
			return namespace != own && !assumeAll
		}
		return slices.Contains(listed, namespace) || (selectsAny && !slices.ContainsFunc(requirements, fails))
	}
}

func (x *Index) podsIn(namespace string) []*cluster.Pod {
	if namespace == allNamespaces {
		return x.snapshot.Pods()
	}
	return x.snapshot.PodsIn(namespace)
}

// podsWith indexes a key only when asked about it, since scheduling rules use few.
func (x *Index) podsWith(wanted label) []*cluster.Pod {
	return x.podsByLabel.get(wanted.labelKey, func() map[string][]*cluster.Pod {
		byValue := map[string][]*cluster.Pod{}
		for _, pod := range x.podsIn(wanted.namespace) {
			if value, has := pod.Labels.Lookup(wanted.key); has {
				byValue[value] = append(byValue[value], pod)
			}
		}
		return byValue
	})[wanted.value]
}
