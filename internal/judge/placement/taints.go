package placement

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// Tolerates reports whether pods with these rules ignore a taint.
func Tolerates(rules cluster.NodeRules, taint corev1.Taint) bool {
	return tolerates(rules.Spec().Tolerations, []corev1.Taint{taint}, forbids)
}

// ToleratesCordon reports whether pods with these rules can be scheduled on a cordoned node.
func (x *Index) ToleratesCordon(rules cluster.NodeRules) bool {
	return x.cordonTolerance.get(rules, func() bool {
		return Tolerates(rules, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	})
}

// Draining reports whether a node is cordoned, or tainted by an autoscaler to
// the same end.
func Draining(node *cluster.Node) bool {
	return node.Cordoned || slices.ContainsFunc(node.Taints, func(t corev1.Taint) bool { return platform.IsDrainTaint(t.Key) })
}

// conditionTaint recognises the taints that Kubernetes itself sets and lifts.
func conditionTaint(key string) bool {
	return strings.HasPrefix(key, "node.kubernetes.io/") || strings.HasPrefix(key, "node.cloudprovider.kubernetes.io/")
}

func forbids(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }

func temporary(taint *corev1.Taint) bool {
	return forbids(taint) && (platform.IsDrainTaint(taint.Key) || conditionTaint(taint.Key))
}

func lasting(taint *corev1.Taint) bool { return forbids(taint) && !temporary(taint) }

func tolerates(tolerations []corev1.Toleration, taints []corev1.Taint, counts func(*corev1.Taint) bool) bool {
	if len(taints) == 0 {
		return true
	}
	const comparisonOperators = true
	_, untolerated := corehelpers.FindMatchingUntoleratedTaint(klog.Logger{}, taints, tolerations, counts, comparisonOperators)
	return !untolerated
}
