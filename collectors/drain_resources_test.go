package collectors_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// addResource adds a custom resource, as its definition reads it.
func (c *drainCluster) addResource(t *testing.T, kind cluster.Kind, name, object string) {
	t.Helper()
	resources := systems.Builtin().Resources()
	resource := resources[slices.IndexFunc(resources, func(r *systems.Resource) bool { return r.GroupKind() == kind })]
	meta := cluster.Meta{Kind: kind, Namespace: fixture.Namespace, Name: name, UID: fixture.Owner("", "", name).UID, Created: fixture.At(0)}
	record, err := resource.Convert(meta, []byte(object))
	if err != nil {
		t.Fatal(err)
	}
	c.Records = append(c.Records, record)
}

func TestDrainVirtualMachines(t *testing.T) {
	machine := func(strategy, migratable string, changes ...func(*drainCluster)) func(*drainCluster) {
		return func(c *drainCluster) {
			pod := c.podsOf(fixture.Owner("kubevirt.io/v1", "VirtualMachineInstance", "vm"), "vm", fixture.NetworkVolumes, "a")[0]
			pod.Spec.RestartPolicy = corev1.RestartPolicyNever
			c.addResource(t, "VirtualMachineInstance.kubevirt.io", "vm", fmt.Sprintf(`{"spec": {"evictionStrategy": %q},
				"status": {"conditions": [{"type": "LiveMigratable", "status": %q, "reason": "DisksNotLiveMigratable"}]}}`, strategy, migratable))
			for _, change := range changes {
				change(c)
			}
		}
	}
	budget := func(c *drainCluster) { c.budget("vm", "min 1").Name = "kubevirt-disruption-budget-x" }
	noOtherNode := func(c *drainCluster) { c.taint("b", "c") }
	cordoned := func(at time.Duration) func(*drainCluster) {
		return func(c *drainCluster) {
			c.cordon("a")
			c.Node("a").Spec.Taints = []corev1.Taint{
				{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule, TimeAdded: &metav1.Time{Time: fixture.At(at)}},
			}
		}
	}
	runDrainCases(t, map[string]drainCase{
		"cordoned a minute ago":           {build: machine("LiveMigrate", "True", cordoned(59*time.Minute))},
		"still there long after a cordon": {machine("LiveMigrate", "True", cordoned(-3*time.Hour)), hangs("vm", "a"), "still there"},
		"migratable":                      {build: machine("LiveMigrate", "True")},
		"migratable, with a budget":       {build: machine("LiveMigrate", "True", budget)},
		"not migratable":                  {machine("LiveMigrate", "False"), hangs("vm", "a"), "DisksNotLiveMigratable"},
		"not migratable, with a budget":   {machine("LiveMigrate", "False", budget), hangs("vm", "a"), "says that it cannot"},
		"nowhere to go":                   {machine("LiveMigrate", "True", noOtherNode), hangs("vm", "a"), "nowhere to migrate"},
		"if possible, with nowhere to go": {machine("LiveMigrateIfPossible", "True", noOtherNode), hangs("vm", "a"), "nowhere to migrate"},
		"if possible, and it is not":      {build: machine("LiveMigrateIfPossible", "False")},
		"shut down by an eviction":        {build: machine("None", "False", noOtherNode)},
		"left to another controller":      {machine("External", "True", budget), mayHang("vm", "a"), "another controller removes it"},
	})
}

func TestOnlyAMachineThatStopsHasDowntime(t *testing.T) {
	t.Parallel()
	for strategy, want := range map[string]int{"LiveMigrate": 0, "None": 1} {
		c := newDrainCluster("a", "b")
		c.podsOf(fixture.Owner("kubevirt.io/v1", "VirtualMachineInstance", "vm"), "vm", fixture.NetworkVolumes, "a")
		c.addResource(t, "VirtualMachineInstance.kubevirt.io", "vm", fmt.Sprintf(
			`{"spec": {"evictionStrategy": %q}, "status": {"conditions": [{"type": "LiveMigratable", "status": "True"}]}}`, strategy))
		if got := c.evaluate(time.Hour).Totals.SingleReplicas; got != want {
			t.Errorf("with evictionStrategy %s, %d workloads will be down, want %d", strategy, got, want)
		}
	}
}

// blockers returns the findings that block and stand alone, as "workload reason".
func (c *drainCluster) blockers() []string {
	var found []string
	for _, f := range c.evaluate(time.Hour).Findings {
		if f.Severity == v1.Blocker && f.ExplainedBy == nil {
			found = append(found, f.Workload.Name+" "+string(f.Reason))
		}
	}
	return found
}

// kafkaPool adds the pods and claims of a pool, and returns its StrimziPodSet.
func (c *drainCluster) kafkaPool(t *testing.T, name string, nodes ...string) string {
	t.Helper()
	pods := c.podsOf(fixture.Owner("core.strimzi.io/v1", "StrimziPodSet", name), name, fixture.NetworkVolumes, nodes...)
	for _, pod := range pods {
		pod.Labels = map[string]string{"app": "kafka", "strimzi.io/cluster": "bus", "strimzi.io/kind": "Kafka", "strimzi.io/name": "bus-kafka"}
	}
	listed, err := json.Marshal(pods)
	if err != nil {
		t.Fatal(err)
	}
	return `{"spec": {"pods": ` + string(listed) + `}}`
}

func TestMissingKafkaBrokers(t *testing.T) {
	t.Parallel()
	const podSet = "StrimziPodSet.core.strimzi.io"
	withoutPodSet := func(needed int32) func(*drainCluster) {
		return func(c *drainCluster) {
			c.kafkaPool(t, "pool", "a", "b", "c")
			c.Remove(c.Pod("pool-0"))
			c.deployment("strimzi-drain-cleaner", "a")
			c.budget("kafka", fmt.Sprint("min ", needed)).Status = policyv1.PodDisruptionBudgetStatus{
				ExpectedPods: 2, CurrentHealthy: 2, DesiredHealthy: needed, DisruptionsAllowed: 2 - needed,
			}
		}
	}
	for name, test := range map[string]struct {
		build   func(*drainCluster)
		missing []string
	}{
		"all there": {build: func(c *drainCluster) { c.addResource(t, podSet, "pool", c.kafkaPool(t, "pool", "a", "b", "c")) }},
		"one of a pool": {func(c *drainCluster) {
			c.addResource(t, podSet, "pool", c.kafkaPool(t, "pool", "a", "b", "c"))
			c.Remove(c.Pod("pool-2"))
		}, []string{"pool-2"}},
		"a whole pool": {func(c *drainCluster) {
			c.addResource(t, podSet, "east", c.kafkaPool(t, "east", "a", "b"))
			c.addResource(t, podSet, "west", c.kafkaPool(t, "west", "c"))
			c.Remove(c.Pod("west-0"))
		}, []string{"west-0"}},
		"no pod set, and the budget is used up": {withoutPodSet(2), []string{"pool-0"}},
		"no pod set, and a scale-down's claim":  {build: withoutPodSet(1)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newDrainCluster("a", "b", "c")
			test.build(c)
			view := fixture.View(c.Snapshot(), time.Hour)
			var missing []string
			for _, replica := range cluster.Down(view.World().PodsOn("b")[0].Workload.Replicas) {
				missing = append(missing, replica.Name)
			}
			if diff := cmp.Diff(test.missing, missing); diff != "" {
				t.Errorf("missing pods (-want +got):\n%s", diff)
			}
			if refusals := view.Drain("b").Waits; (len(refusals) > 0) != (test.missing != nil) {
				t.Errorf("refusals of a peer's node: %+v", refusals)
			}
		})
	}
}

func TestCephDaemonsAreOneWorkload(t *testing.T) {
	t.Parallel()
	ceph := func(monitors int) *drainCluster {
		c := newDrainCluster("a", "b", "c")
		for i, node := range strings.Split("abcabc", "") {
			osd := c.deployment(fmt.Sprint("osd-", i), node)[0]
			osd.Labels["app"], osd.Labels["topology-location-host"] = "rook-ceph-osd", node
			osd.Spec.NodeSelector = map[string]string{corev1.LabelHostname: node}
		}
		for _, node := range []string{"a", "b", "c"} {
			c.deployment("mon-"+node, node)[0].Labels["app"] = "rook-ceph-mon"
		}
		c.budget("rook-ceph-osd", "max 1")
		c.addResource(t, "CephCluster.ceph.rook.io", "ceph", fmt.Sprintf(
			`{"spec": {"mon": {"count": %d}}, "status": {"phase": "Ready", "ceph": {"health": "HEALTH_OK"}}}`, monitors))
		return c
	}
	if got := ceph(3).blockers(); got != nil {
		t.Errorf("a healthy cluster: %v", got)
	}
	want := []string{"ceph ReplicaUnavailable"}
	if diff := cmp.Diff(want, ceph(5).blockers()); diff != "" {
		t.Errorf("two of five monitors have no pod (-want +got):\n%s", diff)
	}
	c := ceph(3)
	c.Node("a").Spec.Taints = []corev1.Taint{{Key: "broken", Effect: corev1.TaintEffectNoSchedule}}
	fixture.Unschedule(c.Pod("osd-0-0"), fixture.At(0))
	if diff := cmp.Diff([]string{"ceph ReplicaCannotReturn", "ceph ReplicaUnavailable"}, slices.Sorted(slices.Values(c.blockers()))); diff != "" {
		t.Errorf("one OSD cannot return to its node, nor will its neighbour, and its budget holds five (-want +got):\n%s", diff)
	}
}
