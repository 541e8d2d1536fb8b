package guard

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// pin keeps the pods of a StatefulSet on one node, and cordons that.
func (r *rig) pin(set int, node string, cordonedAgo time.Duration) {
	r.EachPodSpec(r.sets[set], func(spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{corev1.LabelHostname: node} })
	r.Node(node).Spec.Unschedulable = true
	r.Node(node).Spec.Taints = []corev1.Taint{{
		Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule, TimeAdded: new(metav1.NewTime(r.now.Add(-cordonedAgo))),
	}}
	r.evaluate()
}

func TestAPodThatCannotMoveLetsTheOthersGoFirst(t *testing.T) {
	t.Run("one that can move", func(t *testing.T) {
		r := newRig(t, "all-but-one", "a a")
		r.pin(0, "a", 10*time.Minute)
		r.refuses("x-0", "pod y-0 can move off the node")
		r.allows("y-0")
	})
	t.Run("one whose drain began earlier", func(t *testing.T) {
		r := newRig(t, "all-but-one", "a b")
		r.pin(0, "a", time.Second)
		r.pin(1, "b", 2*time.Second)
		r.refuses("x-0", "pod y-0 is on node b, whose drain began earlier")
		r.allows("y-0")
	})
	t.Run("but not for ever, if nobody asks for that one", func(t *testing.T) {
		r := newRig(t, "all-but-one", "a a")
		r.pin(0, "a", 0)
		r.refuses("x-0", "goes first")
		r.now = r.now.Add(deferral + time.Second)
		r.allows("x-0")
	})
	t.Run("nor if that one cannot move either", func(t *testing.T) {
		r := newRig(t, "all-but-one", "a a")
		r.pin(0, "a", 0)
		r.pin(1, "a", 0)
		r.allows("x-0")
	})
}
