package collectors_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

func TestDrainDeadlocks(t *testing.T) {
	db := func(storage fixture.Storage, limit string, nodes ...string) func(*drainCluster) {
		return func(c *drainCluster) {
			c.Zone("east", "a", "b")
			c.Zone("west", "c")
			c.StatefulSet("db", storage, nodes...)
			c.budget("db", limit)
		}
	}
	// web is two pods on node a, of which one may be away.
	web := func(change func(*drainCluster, []*corev1.Pod)) func(*drainCluster) {
		return func(c *drainCluster) {
			c.budget("web", "max 1")
			change(c, c.deployment("web", "a", "a"))
		}
	}
	spread := func(policy corev1.NodeInclusionPolicy, nodes ...string) func(*drainCluster) {
		return func(c *drainCluster) {
			c.budget("web", "max 1")
			for _, pod := range c.deployment("web", nodes...) {
				pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
					MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule, NodeTaintsPolicy: &policy,
					LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
				}}
			}
		}
	}
	runDrainCases(t, map[string]drainCase{
		"two local volumes on one node": {db(fixture.LocalVolumes, "max 1", "a", "a", "b"), hangs("db", "a"), "the volume of claim data-db-0"},
		"local volumes within the budget": {build: func(c *drainCluster) {
			c.member("db", "all-but-one", fixture.LocalVolumes, "a", "a", "b")
			c.budget("db", "max 2")
		}},
		"local volumes on their own nodes": {build: db(fixture.LocalVolumes, "max 1", "a", "b", "c")},
		"volumes that follow their pods":   {build: db(fixture.NetworkVolumes, "max 1", "a", "a", "a")},
		"zonal volumes, in a zone of one":  {db(fixture.ZonalVolumes, "max 1", "a", "a", "c", "c"), hangs("db", "c"), "Add a node"},
		"one pinned, which may be the first": {func(c *drainCluster) {
			db(fixture.LocalVolumes, "max 1", "a", "a", "b")(c)
			fixture.Get[*corev1.PersistentVolume](c.Cluster, "pv-db-0").Spec = corev1.PersistentVolumeSpec{}
		}, hangs("db", "a"), "pod db-1 has nowhere to go"},
		"under way": {func(c *drainCluster) {
			db(fixture.LocalVolumes, "max 1", "a", "a", "b")(c)
			c.cordon("a")
			fixture.Unschedule(c.Pod("db-1"), fixture.At(59*time.Minute))
		}, hangs("db", "a,b"), "kubectl uncordon a"},
		"under way, which holds the other nodes too": {func(c *drainCluster) {
			c.budget("web", "max 1")
			pods := c.deployment("web", "a", "a", "b")
			pods[0].Spec.NodeSelector = map[string]string{corev1.LabelHostname: "a"}
			c.cordon("a")
			fixture.Unschedule(pods[0], fixture.At(59*time.Minute))
		}, hangs("web", "a,b"), "kubectl uncordon a"},
		"nodes without a status": {build: web(func(c *drainCluster, _ []*corev1.Pod) {
			for _, node := range []string{"a", "b", "c"} {
				c.Node(node).Status = corev1.NodeStatus{}
			}
		})},
		"a drain that has finished": {build: func(c *drainCluster) {
			db(fixture.LocalVolumes, "max 1", "a", "b", "c")(c)
			c.cordon("a")
			fixture.Unschedule(c.Pod("db-0"), fixture.At(0))
		}},
		"taints":         {web(func(c *drainCluster, _ []*corev1.Pod) { c.taint("b", "c") }), hangs("web", "a"), "selectors and tolerations"},
		"one node spare": {build: web(func(c *drainCluster, _ []*corev1.Pod) { c.taint("b") })},
		"anti-affinity": {web(func(c *drainCluster, pods []*corev1.Pod) {
			c.deployment("cache", "b", "c")
			pods[0].Spec.Affinity = fixture.Apart("cache", corev1.LabelHostname)
		}), hangs("web", "a"), "anti-affinity"},
		"the anti-affinity of others": {web(func(c *drainCluster, _ []*corev1.Pod) {
			for _, pod := range c.deployment("cache", "b", "c") {
				pod.Spec.Affinity = fixture.Apart("web", corev1.LabelHostname)
			}
		}), hangs("web", "a"), "anti-affinity"},
		"anti-affinity by zone": {web(func(c *drainCluster, pods []*corev1.Pod) {
			c.Zone("west", "b", "c")
			c.deployment("cache", "b")
			pods[0].Spec.Affinity = fixture.Apart("cache", corev1.LabelTopologyZone)
		}), hangs("web", "a"), "anti-affinity"},
		"anti-affinity, with nothing to wait": {build: func(c *drainCluster) {
			c.budget("web", "max 1")
			for _, pod := range c.deployment("web", "a", "b", "c") {
				pod.Spec.Affinity = fixture.Apart("web", corev1.LabelHostname)
			}
		}},
		"the first pods take the last places": {func(c *drainCluster) {
			c.budget("web", "max 1")
			for _, pod := range c.deployment("web", "a", "a", "a", "a") {
				pod.Spec.Affinity = fixture.Apart("web", corev1.LabelHostname)
			}
		}, hangs("web", "a"), "pod web-2 has nowhere to go"},
		"an even spread":                    {spread(corev1.NodeInclusionPolicyIgnore, "a", "a", "b", "b", "c", "c"), hangs("web", "a,b,c"), "nodeTaintsPolicy"},
		"a spread that leaves cordons out":  {build: spread(corev1.NodeInclusionPolicyHonor, "a", "a", "b", "b", "c", "c")},
		"a spread with a place for the one": {build: spread(corev1.NodeInclusionPolicyIgnore, "a", "a", "b", "c")},
		"no room": {web(func(c *drainCluster, pods []*corev1.Pod) {
			requestCPU(pods, "2")
			requestCPU(c.deployment("other", "b", "c"), "3")
		}), mayHang("web", "a"), "room"},
		"room for the first": {build: web(func(c *drainCluster, pods []*corev1.Pod) {
			requestCPU(append(pods, c.deployment("other", "b", "c", "c")...), "2")
		})},
		"room for one of three": {func(c *drainCluster) {
			c.budget("web", "max 1")
			requestCPU(append(c.deployment("web", "a", "a", "a"), c.deployment("other", "b", "b", "b", "c", "c", "c", "c")...), "1")
		}, mayHang("web", "a"), "pod web-1 has nowhere to go"},
		"the other node is cordoned": {web(func(c *drainCluster, _ []*corev1.Pod) { c.taint("c"); c.cordon("b") }), hangsMeanwhile("web", "a"), "cordoned"},
		"the other node is down": {web(func(c *drainCluster, _ []*corev1.Pod) {
			c.taint("c")
			c.Node("b").Status.Conditions = nil
		}), hangs("web", "a"), "is Ready"},
		"pods that tolerate the cordon": {build: web(func(c *drainCluster, pods []*corev1.Pod) {
			c.taint("b", "c")
			for _, pod := range pods {
				pod.Spec.Tolerations = []corev1.Toleration{{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists}}
			}
		})},
		"an autoscaled pool": {build: web(func(c *drainCluster, _ []*corev1.Pod) { c.taint("b", "c"); c.label("karpenter.sh/nodepool", "a") })},
		"an autoscaled pool, and a selector for the machine": {web(func(c *drainCluster, pods []*corev1.Pod) {
			c.label("karpenter.sh/nodepool", "a")
			pods[0].Spec.NodeSelector = map[string]string{corev1.LabelHostname: "a"}
		}), hangs("web", "a"), ""},
		"a pool that may surge": {web(func(c *drainCluster, _ []*corev1.Pod) {
			c.taint("b", "c")
			c.label("cloud.google.com/gke-nodepool", "a")
		}), mayHang("web", "a"), "added for the upgrade"},
		"pods that nothing creates again": {func(c *drainCluster) {
			c.barePods("lone", "a", "a", "b")
			c.budget("lone", "min 2")
		}, slices.Concat(hangs("lone-1", "a"), mayHang("lone-0", "a"), mayHang("lone-2", "b")), "no controller"},
		"single-node OpenShift, which evicts nothing": {build: web(func(c *drainCluster, _ []*corev1.Pod) {
			c.Remove(c.Node("b"))
			c.Remove(c.Node("c"))
			c.Records = append(c.Records, &cluster.Infrastructure{ControlPlaneTopology: "SingleReplica"})
		})},
		"nodes not in the input": {build: web(func(c *drainCluster, _ []*corev1.Pod) {
			for _, node := range []string{"a", "b", "c"} {
				c.Remove(c.Node(node))
			}
		})},
	})
}

func TestDrainDatesAHangByTheCordonThatCausesIt(t *testing.T) {
	const now = 48 * time.Hour
	for ago, want := range map[time.Duration]v1.Verdict{time.Hour: v1.Settling, 2 * time.Hour: v1.Blocked} {
		c := newDrainCluster("a", "b")
		c.deployment("web", "a", "a")
		c.budget("web", "max 1")
		c.cordon("b")
		c.Node("b").Spec.Taints = []corev1.Taint{{
			Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule, TimeAdded: new(metav1.NewTime(fixture.At(now - ago))),
		}}
		if got := c.evaluate(now).Verdict; got != want {
			t.Errorf("cordoned %s ago: %s, want %s", ago, got, want)
		}
	}
}

func TestDrainPinnedVolumes(t *testing.T) {
	db := func(storage fixture.Storage, strategy disruption.Strategy, pooled ...string) func(*drainCluster) {
		return func(c *drainCluster) {
			c.Zone("east", "a")
			c.Zone("west", "b", "c")
			c.StatefulSet("db", storage, "a", "b")
			c.label("eks.amazonaws.com/nodegroup", pooled...)
			c.strategy(strategy)
		}
	}
	pinned := func(nodes string) []string { return []string{"db VolumePinned blocker firing " + nodes} }
	runDrainCases(t, map[string]drainCase{
		"plain nodes":               {build: db(fixture.LocalVolumes, disruption.Auto)},
		"detected for each node":    {db(fixture.LocalVolumes, disruption.Auto, "b", "c"), pinned("b"), "claim data-db-1 of pod db-1 is on volume pv-db-1"},
		"a pool without the data":   {build: db(fixture.LocalVolumes, disruption.Auto, "c")},
		"configured to replace":     {db(fixture.LocalVolumes, disruption.Replace), pinned("a,b"), ""},
		"configured in place":       {build: db(fixture.LocalVolumes, disruption.InPlace, "a", "b")},
		"zonal, in a zone of one":   {build: db(fixture.ZonalVolumes, disruption.Replace)},
		"volumes that follow a pod": {build: db(fixture.NetworkVolumes, disruption.Replace)},
		"a replica that is away": {func(c *drainCluster) {
			db(fixture.LocalVolumes, disruption.Auto, "b")(c)
			c.Remove(c.Pod("db-1"))
		}, pinned("b"), "eks.amazonaws.com/nodegroup"},
	})
}

func TestDrainSaysHowItRan(t *testing.T) {
	for want, test := range map[string]struct {
		build  func(*drainCluster)
		status v1.Status
	}{
		"strategy: in-place, as no node":    {func(*drainCluster) {}, v1.OK},
		"strategy: replace, as configured":  {func(c *drainCluster) { c.strategy(disruption.Replace) }, v1.OK},
		"strategy: replace on the 1 of 2":   {func(c *drainCluster) { c.label("karpenter.sh/nodepool", "a") }, v1.OK},
		"strategy: replace, as every node":  {func(c *drainCluster) { c.label("kubernetes.azure.com/agentpool", "a", "b") }, v1.OK},
		"budgets outside data":              {func(c *drainCluster) { c.Origin.Namespaces = []string{"data"} }, v1.Partial},
		"input has no poddisruptionbudgets": {func(c *drainCluster) { delete(c.Origin.Coverage, cluster.KindBudget) }, v1.Partial},
		"forbidden": {func(c *drainCluster) {
			c.Origin.Coverage[cluster.KindBudget] = cluster.KindCoverage{Availability: cluster.Forbidden}
		}, v1.Failed},
	} {
		c := newDrainCluster("a", "b")
		test.build(c)
		checks := c.evaluate(0).Checks
		got := checks[slices.IndexFunc(checks, func(c v1.CheckStatus) bool { return c.Name == finding.CheckDrain })]
		if got.Status != test.status || !strings.Contains(got.Note, want) {
			t.Errorf("%s (%s), want %s (%s)", got.Status, got.Note, test.status, want)
		}
	}
}
