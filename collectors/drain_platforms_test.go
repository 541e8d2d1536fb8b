package collectors_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
)

const (
	eksLabel       = "eks.amazonaws.com/nodegroup"
	gkeLabel       = "cloud.google.com/gke-nodepool"
	karpenterLabel = "karpenter.sh/nodepool"
	hostedLabel    = "hypershift.openshift.io/nodePool"
	doNotDisrupt   = "karpenter.sh/do-not-disrupt"
)

func (c *drainCluster) openShift(controlPlaneTopology, platform string) {
	c.Records = append(c.Records, &cluster.Infrastructure{ControlPlaneTopology: controlPlaneTopology, Platform: platform})
}

func (c *drainCluster) clusterAPI(node string) {
	c.Node(node).Annotations = map[string]string{"cluster.x-k8s.io/machine": "machine-" + node}
}

func (c *drainCluster) daemonSet(name string, storage fixture.Storage, nodes ...string) []*corev1.Pod {
	return c.podsOf(fixture.Owner("apps/v1", "DaemonSet", name), name, storage, nodes...)
}

func TestDrainSaysWhatThePlatformDoesAboutAHang(t *testing.T) {
	t.Parallel()
	on := func(mark func(*drainCluster)) func(*drainCluster) {
		return func(c *drainCluster) {
			c.deployment("web", "a")
			c.budget("web", "max 0")
			mark(c)
		}
	}
	labelled := func(key string) func(*drainCluster) { return on(func(c *drainCluster) { c.label(key, "a") }) }
	runDrainCases(t, map[string]drainCase{
		"EKS":                       {labelled(eksLabel), hangs("web", "a"), "EKS fails the update after 15 minutes."},
		"GKE":                       {labelled(gkeLabel), hangs("web", "a"), "GKE evicts it by force after an hour."},
		"AKS":                       {labelled("kubernetes.azure.com/agentpool"), hangs("web", "a"), "AKS fails the update after 30 minutes."},
		"Cluster API":               {on(func(c *drainCluster) { c.clusterAPI("a") }), hangs("web", "a"), "Cluster API waits for ever, unless"},
		"OpenShift":                 {on(func(c *drainCluster) { c.openShift("HighlyAvailable", "AWS") }), hangs("web", "a"), "OpenShift waits for ever."},
		"a hosted control plane":    {on(func(c *drainCluster) { c.openShift("External", "AWS") }), hangs("web", "a"), "OpenShift waits for ever."},
		"one control-plane node":    {on(func(c *drainCluster) { c.openShift("SingleReplica", "None") }), mayHang("web", "a"), "without a drain"},
		"another node is on a pool": {on(func(c *drainCluster) { c.label(eksLabel, "b") }), hangs("web", "a"), "never allows an eviction.\n"},
	})
}

func TestPlatformsThatReplaceTheirNodes(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		mark     func(*drainCluster)
		replaces bool
	}{
		"no platform":          {func(*drainCluster) {}, false},
		"Cluster API":          {func(c *drainCluster) { c.clusterAPI("a") }, true},
		"Rancher":              {func(c *drainCluster) { c.clusterAPI("a"); c.label("rke.cattle.io/machine", "a") }, false},
		"OpenShift's machines": {func(c *drainCluster) { c.clusterAPI("a"); c.openShift("HighlyAvailable", "AWS") }, false},
		"hosted in a cloud":    {func(c *drainCluster) { c.label(hostedLabel, "a"); c.openShift("External", "AWS") }, true},
		"hosted on agents":     {func(c *drainCluster) { c.label(hostedLabel, "a"); c.clusterAPI("a"); c.openShift("External", "Agent") }, false},
		"hosted on nothing":    {func(c *drainCluster) { c.label(hostedLabel, "a"); c.openShift("External", "None") }, false},
	} {
		c := newDrainCluster("a", "b")
		c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
		test.mark(c)
		pinned := slices.ContainsFunc(c.evaluate(time.Hour).Findings, func(f v1.Finding) bool { return f.Reason == finding.VolumePinned })
		if pinned != test.replaces {
			t.Errorf("%s: VolumePinned is %t, want %t", name, pinned, test.replaces)
		}
	}
}

func TestOnlyAnAutoProvisionedPoolOfGKEHasASpareNode(t *testing.T) {
	t.Parallel()
	for pool, grows := range map[string]bool{"nap-e2-standard-4-x1": true, "snap-pool": false} {
		c := newDrainCluster("a", "b")
		c.Node("a").Labels[gkeLabel], c.Node("b").Labels[gkeLabel] = pool, pool
		c.Label(c.StatefulSet("db", fixture.NetworkVolumes, "a", "a", "b"), "app.kubernetes.io/name=etcd")
		hasSpare := slices.ContainsFunc(c.evaluate(time.Hour).Findings, func(f v1.Finding) bool {
			return f.Reason == finding.MajorityOnOneNode && !strings.HasPrefix(string(f.Remedy), "Add a node")
		})
		if hasSpare != grows {
			t.Errorf("pool %s: whether a replica has a node to go to is %t, want %t", pool, hasSpare, grows)
		}
	}
}

func TestDrainKnowsEachPlatformsOwnChecks(t *testing.T) {
	t.Parallel()
	tolerating := func(label string, toleration corev1.Toleration) func(*drainCluster) {
		return func(c *drainCluster) {
			c.label(label, "a")
			c.deployment("web", "a")[0].Spec.Tolerations = []corev1.Toleration{toleration}
		}
	}
	everything := corev1.Toleration{Operator: corev1.TolerationOpExists}
	annotated := func(label, value string) func(*drainCluster) {
		return func(c *drainCluster) {
			c.label(label, "a", "b")
			c.deployment("web", "a", "b")[0].Annotations = map[string]string{doNotDisrupt: value}
		}
	}
	guardedDaemon := func(label string, tolerations ...corev1.Toleration) func(*drainCluster) {
		return func(c *drainCluster) {
			c.label(label, "a")
			c.daemonSet("agent", fixture.NoClaims, "a")[0].Spec.Tolerations = tolerations
			c.budget("agent", "min 1")
		}
	}
	daemonWith := func(storage fixture.Storage, clusterAPI bool) func(*drainCluster) {
		return func(c *drainCluster) {
			c.daemonSet("agent", storage, "a")
			if storage != fixture.LocalVolumes {
				fixture.Get[*corev1.PersistentVolume](c.Cluster, "pv-agent-0").Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "csi.example.com"}
			}
			if clusterAPI {
				c.clusterAPI("a")
			}
		}
	}
	runDrainCases(t, map[string]drainCase{
		"tolerates the cordon on EKS":    {tolerating(eksLabel, everything), mayHang("web", "a"), "EKS fails the update after 15 minutes"},
		"tolerates the cordon on GKE":    {build: tolerating(gkeLabel, everything)},
		"tolerates another taint on EKS": {build: tolerating(eksLabel, corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute})},
		"a DaemonSet tolerates it on EKS": {build: func(c *drainCluster) {
			c.label(eksLabel, "a")
			c.daemonSet("agent", fixture.NoClaims, "a")[0].Spec.Tolerations = []corev1.Toleration{everything}
		}},

		"a pod opts out of Karpenter": {annotated(karpenterLabel, "true"), mayHang("web", "a"), doNotDisrupt},
		"the annotation is false":     {build: annotated(karpenterLabel, "false")},
		"the annotation is on EKS":    {build: annotated(eksLabel, "true")},
		"a node opts out of Karpenter": {func(c *drainCluster) {
			c.label(karpenterLabel, "a")
			c.Node("a").Annotations = map[string]string{doNotDisrupt: "true"}
			c.deployment("api", "a")
			c.deployment("web", "a")
		}, mayHang("api", "a"), "does not replace node a"},

		"Karpenter asks a DaemonSet's budget": {guardedDaemon(karpenterLabel), mayHang("agent", "a"), "evicts pod agent-0 of a DaemonSet"},
		"the DaemonSet tolerates its taint":   {build: guardedDaemon(karpenterLabel, everything)},
		"GKE leaves the DaemonSet alone":      {build: guardedDaemon(gkeLabel)},

		"Cluster API does not wait for a DaemonSet's volume": {build: daemonWith(fixture.ZonalVolumes, true)},
	})
}

func TestKarpenterNeverBeginsTheDrainThatWouldOpenABudget(t *testing.T) {
	t.Parallel()
	for label, want := range map[string]bool{karpenterLabel: true, eksLabel: false} {
		c := newDrainCluster("a", "b")
		c.label(label, "a", "b")
		owner := fixture.Owner("postgresql.cnpg.io/v1", "Cluster", "pg")
		for i, pod := range c.podsOf(owner, "pg", fixture.NetworkVolumes, "a", "b") {
			pod.Labels["cnpg.io/cluster"], pod.Labels["cnpg.io/instanceRole"] = "pg", []string{"primary", "replica"}[i]
		}
		budget := c.budget("pg-primary", "min 1")
		budget.Spec.Selector.MatchLabels = map[string]string{"cnpg.io/instanceRole": "primary"}
		budget.OwnerReferences = append(budget.OwnerReferences, owner)

		findings := c.evaluate(time.Hour).Findings
		warned := slices.ContainsFunc(findings, func(f v1.Finding) bool {
			return f.Severity == v1.Warning && strings.Contains(f.Message, "begins none while a budget is closed")
		})
		if warned != want {
			t.Errorf("on nodes labelled %s: warned is %t, want %t: %+v", label, warned, want, findings)
		}
	}
}
