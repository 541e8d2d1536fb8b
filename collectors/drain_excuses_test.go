package collectors_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/fixture"
)

func TestAnExcuseCoversOnlyItsOwnWorkload(t *testing.T) {
	// The budget's pods are in the order of their workloads' names.
	beside := func(set string) func(*drainCluster) {
		return func(c *drainCluster) {
			c.podsOf(fixture.Owner("core.strimzi.io/v1beta2", "StrimziPodSet", "kafka"), "kafka", fixture.NetworkVolumes, "a", "b")
			c.drainCleaner(false).Namespace = "strimzi"
			c.StatefulSet(set, fixture.NetworkVolumes, "c")
			c.budget("all", "max 0").Spec.Selector = &metav1.LabelSelector{}
		}
	}
	runDrainCases(t, map[string]drainCase{
		"the excused workload comes first": {beside("postgres"), hangs("postgres", "c"), "never allows"},
		"the excused workload comes last":  {beside("a-postgres"), hangs("a-postgres", "c"), "never allows"},
	})
}

// drainCleaner adds Strimzi's, which by default denies evictions.
func (c *drainCluster) drainCleaner(denies bool) *corev1.Pod {
	pod := c.deployment("strimzi-drain-cleaner", "a")[0]
	if !denies {
		pod.Spec.Containers = []corev1.Container{{Name: "cleaner", Env: []corev1.EnvVar{{Name: "STRIMZI_DENY_EVICTION", Value: "false"}}}}
	}
	return pod
}
