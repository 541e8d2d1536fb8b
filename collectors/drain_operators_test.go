package collectors_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
)

func TestDrainPostgresPrimaries(t *testing.T) {
	// The first node has the primary.
	cnpg := func(c *drainCluster, nodes ...string) []*corev1.Pod {
		pods := c.podsOf(fixture.Owner("postgresql.cnpg.io/v1", "Cluster", "pg"), "pg", fixture.NetworkVolumes, nodes...)
		pods[0].Labels["app"] = "pg-primary"
		c.budget("pg-primary", "min 1")
		if len(nodes) > 2 {
			c.budget("pg", "min 1")
		}
		return pods
	}
	spilo := func(c *drainCluster, nodes ...string) {
		c.StatefulSet("pg", fixture.NetworkVolumes, nodes...)
		c.Pod("pg-0").Labels["spilo-role"] = "master"
		c.budget("pg", "min 1").Spec.Selector.MatchLabels["spilo-role"] = "master"
	}
	runDrainCases(t, map[string]drainCase{
		"three instances":          {build: func(c *drainCluster) { cnpg(c, "a", "b", "c") }},
		"two instances":            {build: func(c *drainCluster) { cnpg(c, "a", "b") }},
		"one of two replicas down": {build: func(c *drainCluster) { fixture.SetReady(cnpg(c, "a", "b", "c")[1], false, fixture.At(0)) }},
		"one instance":             {func(c *drainCluster) { cnpg(c, "a") }, hangs("pg", "a"), "enablePDB"},
		"replica on the same node": {func(c *drainCluster) { cnpg(c, "a", "a") }, hangs("pg", "a"), "no Ready replica on another"},
		"replica's node cordoned":  {func(c *drainCluster) { cnpg(c, "a", "b"); c.cordon("b") }, hangsMeanwhile("pg", "a"), ""},
		"the only replica is down": {func(c *drainCluster) {
			fixture.SetReady(cnpg(c, "a", "b")[1], false, fixture.At(0))
			c.policy.Disabled = []string{finding.CheckRollout}
		}, hangs("pg", "a"), "no Ready replica on another"},
		"somebody else's budget": {func(c *drainCluster) { cnpg(c, "a", "b"); c.budget("pg", "min 1") }, hangs("pg", "b"), "never allows"},
		"Spilo with a replica":   {build: func(c *drainCluster) { spilo(c, "a", "b") }},
		"Spilo alone":            {build: func(c *drainCluster) { spilo(c, "a") }},
	})
}

func TestDrainOtherOperatorsBudgets(t *testing.T) {
	kafka := func(c *drainCluster) {
		c.podsOf(fixture.Owner("core.strimzi.io/v1beta2", "StrimziPodSet", "kafka"), "kafka", fixture.NetworkVolumes, "a", "b", "c")
		c.budget("kafka", "min 3")
	}
	cleaner := func(c *drainCluster) *corev1.Pod { return c.drainCleaner(false) }
	search := func(c *drainCluster) {
		c.StatefulSet("es", fixture.LocalVolumes, "a", "b", "c")
		c.budget("es", "min 3").OwnerReferences = []metav1.OwnerReference{fixture.Owner("elasticsearch.k8s.elastic.co/v1", "Elasticsearch", "es")}
	}
	vm := func(c *drainCluster) {
		c.podsOf(fixture.Owner("kubevirt.io/v1", "VirtualMachineInstance", "vm"), "vm", fixture.NoClaims, "a")
		c.budget("vm", "min 1").Name = "kubevirt-disruption-budget-x"
	}
	longhorn := func(c *drainCluster) {
		manager := c.podsOf(fixture.Owner("longhorn.io/v1beta2", "InstanceManager", "im"), "im", fixture.NoClaims, "a")[0]
		manager.Labels["longhorn.io/component"] = "instance-manager"
		c.budget("im", "min 1")
	}
	closedOSD := func(c *drainCluster) {
		c.deployment("rook-ceph-osd", "b")
		c.budget("rook-ceph-osd", "max 0").Name = "rook-ceph-osd-host-b"
	}
	runDrainCases(t, map[string]drainCase{
		"Strimzi with its Drain Cleaner": {build: func(c *drainCluster) { kafka(c); cleaner(c) }},
		"one that denies evictions":      {func(c *drainCluster) { kafka(c); c.drainCleaner(true) }, mayHang("kafka", "a,b,c"), "kubectl drain gives up"},
		"Strimzi without":                {kafka, hangs("kafka", "a,b,c"), "no Strimzi Drain Cleaner is running"},
		"Strimzi with one that is down": {func(c *drainCluster) {
			kafka(c)
			fixture.SetReady(cleaner(c), false, fixture.At(0))
		}, hangs("kafka", "a,b,c"), ""},
		"Strimzi in a dump of its namespace": {func(c *drainCluster) { kafka(c); c.Origin.FromFiles = true }, mayHang("kafka", "a,b,c"), "cannot see"},
		"ECK not green":                      {search, hangs("es", "a,b,c"), "not green"},
		"ECK waiting for a drained node": {build: func(c *drainCluster) {
			search(c)
			c.cordon("a")
			fixture.Unschedule(c.Pod("es-0"), fixture.At(0))
		}},
		"KubeVirt":                     {vm, mayHang("vm", "a"), "migrated live"},
		"KubeVirt with no other node":  {func(c *drainCluster) { vm(c); c.taint("b", "c") }, hangs("vm", "a"), "nowhere to migrate"},
		"Longhorn":                     {longhorn, mayHang("im", "a"), "last healthy replica"},
		"Longhorn with no other node":  {func(c *drainCluster) { longhorn(c); c.Remove(c.Node("b")); c.Remove(c.Node("c")) }, hangs("im", "a"), ""},
		"Rook during a drain":          {func(c *drainCluster) { closedOSD(c); c.cordon("a") }, hangsMeanwhile("rook", "b"), "Rook"},
		"Rook with no drain under way": {closedOSD, hangs("rook", "b"), "Ceph recovers"},
		"Rook at rest, two OSDs a node": {build: func(c *drainCluster) {
			for _, pod := range c.deployment("rook-ceph-osd", "a", "a", "b", "b") {
				pod.Spec.NodeSelector = map[string]string{corev1.LabelHostname: pod.Spec.NodeName}
			}
			c.budget("rook-ceph-osd", "max 1")
		}},
		"a pod that runs once, and for ever": {func(c *drainCluster) {
			vm(c)
			c.Pod("vm-0").Spec.RestartPolicy = corev1.RestartPolicyNever
			fixture.Get[*policyv1.PodDisruptionBudget](c.Cluster, "kubevirt-disruption-budget-x").Name = "own"
		}, hangs("vm", "a"), "PodDisruptionBudget own never allows"},
		"a task": {func(c *drainCluster) {
			c.podsOf(fixture.Owner("batch/v1", "Job", "backup"), "backup", fixture.NoClaims, "a")[0].Spec.RestartPolicy = corev1.RestartPolicyNever
			c.budget("backup", "min 1")
		}, mayHang("backup", "a"), "the task has ended"},
	})
}

// A warning that has stood for hours must not page when a cordon makes it a blocker.
func TestDrainHoldsAWarningThatACordonMakesABlocker(t *testing.T) {
	c := newDrainCluster("a", "b")
	c.podsOf(fixture.Owner("kubevirt.io/v1", "VirtualMachineInstance", "vm"), "vm", fixture.NoClaims, "a")
	c.budget("vm", "min 1").Name = "kubevirt-disruption-budget-x"
	c.evaluate(5 * time.Hour)
	c.cordon("b")
	for _, at := range []time.Duration{5 * time.Hour, 6 * time.Hour} {
		if report := c.evaluate(at); report.Verdict != v1.Settling {
			t.Errorf("at %s: %s, %s", at, report.Verdict, report.Summary)
		}
	}
}
