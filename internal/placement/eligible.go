package placement

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Eligible returns the nodes that suit a pod's selectors and tolerations.
// Cordons and condition taints pass, and so make no difference here.
func (x *Index) Eligible(rules cluster.NodeRules) *NodeSet {
	set, ok := x.eligible[rules]
	if !ok {
		spec := rules.Spec()
		set = newNodeSet(slices.DeleteFunc(x.selected(spec), func(node *cluster.Node) bool {
			return !tolerates(spec.Tolerations, node.Taints, lasting)
		}))
		x.eligible[rules] = set
	}
	return set
}

// Reach returns the nodes that a volume can be used from.
func (x *Index) Reach(reach cluster.Reach) *NodeSet {
	if reach.IsZero() {
		return x.all
	}
	set, ok := x.reach[reach]
	if !ok {
		set = newNodeSet(x.selected(reach.Spec()))
		x.reach[reach] = set
	}
	return set
}

// Tolerates reports whether pods with these rules ignore a taint.
func Tolerates(rules cluster.NodeRules, taint corev1.Taint) bool {
	return tolerates(rules.Spec().Tolerations, []corev1.Taint{taint}, repels)
}

// Open reports whether a node is taking pods now: Ready, not cordoned, and
// free of the taints that mark a passing condition.
func Open(node *cluster.Node) bool {
	return node.Ready && !Draining(node) &&
		!slices.ContainsFunc(node.Taints, func(t corev1.Taint) bool { return repels(&t) && !lasting(&t) })
}

// Draining reports whether a node is cordoned, or tainted by an autoscaler to
// the same end.
func Draining(node *cluster.Node) bool {
	return node.Cordoned || slices.ContainsFunc(node.Taints, func(t corev1.Taint) bool { return drainTaint(t.Key) })
}

func drainTaint(key string) bool {
	return key == "ToBeDeletedByClusterAutoscaler" || key == "karpenter.sh/disrupted" || key == "karpenter.sh/disruption"
}

func repels(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }

func lasting(taint *corev1.Taint) bool {
	return repels(taint) && !drainTaint(taint.Key) &&
		!strings.HasPrefix(taint.Key, "node.kubernetes.io/") && !strings.HasPrefix(taint.Key, "node.cloudprovider.kubernetes.io/")
}

func tolerates(tolerations []corev1.Toleration, taints []corev1.Taint, counts func(*corev1.Taint) bool) bool {
	if len(taints) == 0 {
		return true
	}
	const comparisonOperators = true
	_, untolerated := corehelpers.FindMatchingUntoleratedTaint(klog.Logger{}, taints, tolerations, counts, comparisonOperators)
	return !untolerated
}

// selected returns a new slice of the nodes that match a spec's node selector
// and required affinity.
func (x *Index) selected(spec *corev1.PodSpec) []*cluster.Node {
	required := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity)
	var nodes []*cluster.Node
	var view corev1.Node
	for _, node := range x.candidates(spec) {
		view.Name, view.Labels = node.Name, node.Labels
		// An invalid term matches no node, for the scheduler too.
		if ok, _ := required.Match(&view); ok {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// candidates narrows the search by label, so that a local volume costs one
// node's match and not every node's.
func (x *Index) candidates(spec *corev1.PodSpec) []*cluster.Node {
	best := x.snapshot.Nodes
	for key, value := range spec.NodeSelector {
		best = shorter(best, x.Labelled(key, value))
	}
	if spec.Affinity == nil {
		return best
	}
	var union []*cluster.Node
	for _, term := range spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		if union = append(union, x.termCandidates(term)...); len(union) >= len(best) {
			return best
		}
	}
	slices.SortFunc(union, func(a, b *cluster.Node) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(union)
}

func (x *Index) termCandidates(term corev1.NodeSelectorTerm) []*cluster.Node {
	best := x.snapshot.Nodes
	for _, requirement := range term.MatchExpressions {
		if requirement.Operator != corev1.NodeSelectorOpIn {
			continue
		}
		var nodes []*cluster.Node
		for _, value := range requirement.Values {
			nodes = append(nodes, x.Labelled(requirement.Key, value)...)
		}
		best = shorter(best, nodes)
	}
	for _, field := range term.MatchFields {
		if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
			if node := x.snapshot.Node(field.Values[0]); node != nil {
				return []*cluster.Node{node}
			}
			return nil
		}
	}
	return best
}

func shorter(a, b []*cluster.Node) []*cluster.Node {
	if len(b) < len(a) {
		return b
	}
	return a
}
