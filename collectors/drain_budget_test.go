package collectors_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
)

func TestDrainBudgetsThatNeverAllow(t *testing.T) {
	web := func(limit string) func(*drainCluster) {
		return func(c *drainCluster) {
			c.deployment("web", "a", "b", "c")
			c.budget("web", limit)
		}
	}
	runDrainCases(t, map[string]drainCase{
		"maxUnavailable 0":  {web("max 0"), hangs("web", "a,b,c"), `patch pdb web --type merge -p '{"spec":{"minAvailable":null,"maxUnavailable":1}}'`},
		"maxUnavailable 1%": {build: web("max 1%")},
		"minAvailable 3":    {web("min 3"), hangs("web", "a,b,c"), "pod web-1 cannot be evicted from node b"},
		"minAvailable 2":    {build: web("min 2")},
		"minAvailable 80%":  {web("min 80%"), hangs("web", "a,b,c"), "percentages round up"},
		"minAvailable 66%":  {build: web("min 66%")},
		"neither limit":     {web(""), hangs("web", "a,b,c"), "neither minAvailable nor maxUnavailable"},
		"no pod":            {build: func(c *drainCluster) { c.deployment("web", "a"); c.budget("gone", "max 0") }},
		"no selector":       {build: func(c *drainCluster) { c.deployment("web", "a"); c.budget("web", "max 0").Spec.Selector = nil }},
		"another namespace": {build: func(c *drainCluster) {
			c.deployment("web", "a")
			c.budget("web", "max 0").Namespace = "other"
		}},
		"empty selector": {func(c *drainCluster) {
			c.deployment("web", "a")
			c.budget("all", "max 0").Spec.Selector = &metav1.LabelSelector{}
		}, hangs("web", "a"), "PodDisruptionBudget all"},
		"pods without a controller": {func(c *drainCluster) {
			c.barePods("lone", "a")
			c.budget("lone", "max 1")
		}, hangs("lone-0", "a"), "they have none"},
		"DaemonSet and static pods": {build: func(c *drainCluster) {
			c.podsOf(fixture.Owner("apps/v1", "DaemonSet", "agent"), "agent", fixture.NoClaims, "a", "b")
			c.barePods("static", "a")[0].Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"}
			c.budget("agent", "max 0")
			c.budget("static", "min 1")
		}},
		"only Pending pods": {build: func(c *drainCluster) {
			c.deployment("web", "a")[0].Status = corev1.PodStatus{Phase: corev1.PodPending}
			c.budget("web", "min 1")
		}},
		"one pod of a set, measured against all": {func(c *drainCluster) {
			c.member("db", "all-but-one", fixture.NetworkVolumes, "a", "b", "c")
			c.Pod("db-0").Labels["app"] = "leader"
			c.budget("leader", "max 1").Status = policyv1.PodDisruptionBudgetStatus{ExpectedPods: 3, DesiredHealthy: 2, CurrentHealthy: 1}
		}, hangs("db", "a"), "never allows"},
		"a surge is no way out": {func(c *drainCluster) {
			c.deployment("web", "a", "b")
			c.budget("web", "max 0").Status = policyv1.PodDisruptionBudgetStatus{ExpectedPods: 1, DesiredHealthy: 1, CurrentHealthy: 2, DisruptionsAllowed: 1}
		}, hangs("web", "a,b"), "never allows"},
		"a dump with some of the pods": {build: func(c *drainCluster) {
			c.Origin.FromFiles = true
			c.deployment("web", "a")
			c.budget("web", "min 2").Status = policyv1.PodDisruptionBudgetStatus{ExpectedPods: 3, DesiredHealthy: 2, CurrentHealthy: 3, DisruptionsAllowed: 1}
		}},
		"said even while a replica is down": {func(c *drainCluster) {
			c.StatefulSet("db", fixture.NetworkVolumes, "a", "b", "c")
			c.Remove(c.Pod("db-2"))
			c.budget("db", "min 3")
		}, hangs("db", "a,b"), "never allows"},
		"an operator that is scaling up": {build: func(c *drainCluster) {
			c.StatefulSet("db", fixture.NetworkVolumes, "a", "b", "c")
			fixture.Unschedule(c.Pod("db-2"), fixture.At(0))
			c.budget("db", "min 5").OwnerReferences = []metav1.OwnerReference{fixture.Owner("example.com/v1", "Database", "db")}
		}},
		"new pods under an old budget": {func(c *drainCluster) {
			c.deployment("web", "a")[0].CreationTimestamp = metav1.NewTime(fixture.At(55 * time.Minute))
			c.budget("web", "min 1")
		}, hangs("web", "a"), ""},
		"and under an operator's, which may yet change it": {func(c *drainCluster) {
			c.deployment("web", "a")[0].CreationTimestamp = metav1.NewTime(fixture.At(55 * time.Minute))
			c.budget("web", "min 1").OwnerReferences = []metav1.OwnerReference{fixture.Owner("example.com/v1", "Site", "web")}
		}, hangsLately("web", "a"), ""},
	})
}

func TestDrainBudgetsThatTheAPIServerCannotUse(t *testing.T) {
	runDrainCases(t, map[string]drainCase{
		"two budgets on one pod": {func(c *drainCluster) {
			c.deployment("web", "a", "b", "c")[1].Labels["canary"] = "yes"
			c.budget("web", "max 1")
			c.budget("canary", "min 0").Spec.Selector.MatchLabels = map[string]string{"canary": "yes"}
		}, hangs("web", "b"), "PodDisruptionBudgets canary, web select pod web-1"},
		"selectors that could overlap and do not": {build: func(c *drainCluster) {
			c.deployment("web", "a", "b", "c")
			c.budget("web", "max 1")
			c.budget("canary", "max 0").Spec.Selector.MatchLabels = map[string]string{"app": "web", "canary": "yes"}
		}},
		"SyncFailed": {func(c *drainCluster) {
			c.podsOf(fixture.Owner("example.com/v1", "Fleet", "fleet"), "fleet", fixture.NoClaims, "a", "b")
			c.budget("fleet", "max 1").Status.Conditions = []metav1.Condition{{
				Type: policyv1.DisruptionAllowedCondition, Reason: policyv1.SyncFailedReason, Message: "no scale subresource",
			}}
		}, hangs("fleet", "a,b"), "no scale subresource"},
		"status behind the spec": {func(c *drainCluster) {
			c.deployment("web", "a", "b")
			budget := c.budget("web", "max 1")
			budget.Generation = 2
			budget.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, ExpectedPods: 2, DesiredHealthy: 1, CurrentHealthy: 2, DisruptionsAllowed: 1}
		}, hangs("web", "a,b"), "observedGeneration"},
	})
}

func TestDrainBudgetsUsedUp(t *testing.T) {
	unready := func(c *drainCluster, at time.Duration, pods ...string) {
		for _, pod := range pods {
			fixture.SetReady(c.Pod(pod), false, fixture.At(at))
		}
	}
	web := func(c *drainCluster, limit string) *policyv1.PodDisruptionBudget {
		c.deployment("web", "a", "b", "c")
		return c.budget("web", limit)
	}
	db := func(c *drainCluster) {
		c.StatefulSet("db", fixture.NetworkVolumes, "a", "b", "c")
		c.budget("db", "min 2")
	}
	const long, lately = 10 * time.Minute, 58 * time.Minute
	runDrainCases(t, map[string]drainCase{
		"for long":      {func(c *drainCluster) { web(c, "max 1"); unready(c, long, "web-0") }, hangs("web", "b,c"), "pod web-0 is not Ready"},
		"briefly":       {func(c *drainCluster) { web(c, "max 1"); unready(c, lately, "web-0") }, hangsLately("web", "b,c"), ""},
		"with one left": {build: func(c *drainCluster) { web(c, "max 2"); unready(c, long, "web-0") }},
		"by the second pod, lately": {func(c *drainCluster) {
			web(c, "max 2")
			unready(c, long, "web-0")
			unready(c, lately, "web-1")
		}, hangsLately("web", "c"), ""},
		"by a slow start": {func(c *drainCluster) {
			web(c, "max 1")
			fixture.Recreate(c.Pod("web-0"), "", fixture.At(40*time.Minute))
		}, hangsLately("web", "b,c"), ""},
		"holding unready pods": {func(c *drainCluster) { web(c, "max 1"); unready(c, long, "web-0", "web-1") }, hangs("web", "a,b,c"), "AlwaysAllow"},
		"letting unready pods go": {func(c *drainCluster) {
			web(c, "max 1").Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
			unready(c, long, "web-0", "web-1")
		}, hangs("web", "c"), ""},
		"the only replica, unready": {func(c *drainCluster) {
			c.StatefulSet("db", fixture.NetworkVolumes, "a")
			c.budget("db", "max 1")
			unready(c, long, "db-0")
		}, hangs("db", "a"), "holds even the pods that are not Ready"},
		"by a pod on a cordoned node": {func(c *drainCluster) {
			web(c, "max 1")
			unready(c, long, "web-0")
			c.cordon("a")
		}, hangsMeanwhile("web", "b,c"), ""},
		"while another node is cordoned": {func(c *drainCluster) {
			web(c, "max 1")
			unready(c, long, "web-0")
			c.cordon("b")
		}, hangs("web", "b,c"), ""},
		"by a router that waits for its node": {func(c *drainCluster) {
			web(c, "max 1")
			for i := range 3 {
				c.Pod(fmt.Sprint("web-", i)).Spec.HostNetwork = true
			}
			fixture.Unschedule(c.Pod("web-0"), fixture.At(long))
			c.cordon("a")
		}, hangsMeanwhile("web", "b,c"), ""},
		"by a replica that is reported as down":    {build: func(c *drainCluster) { db(c); unready(c, long, "db-0") }},
		"by a replica that is reported as missing": {build: func(c *drainCluster) { db(c); c.Remove(c.Pod("db-0")) }},
		"by a replica that nothing else reports": {func(c *drainCluster) {
			db(c)
			unready(c, long, "db-0")
			c.policy.Disabled = []string{finding.CheckRollout}
		}, hangs("db", "b,c"), "allows no more evictions"},
		"by another workload's replica": {func(c *drainCluster) {
			c.StatefulSet("hot", fixture.NetworkVolumes, "a", "b")
			c.StatefulSet("cold", fixture.NetworkVolumes, "c")
			c.budget("all", "max 1").Spec.Selector = &metav1.LabelSelector{}
			unready(c, long, "hot-0")
		}, hangs("cold", "c"), "pod hot-0 is not Ready"},
		"by pods that a quota keeps from being created": {func(c *drainCluster) {
			c.deployment("web", "a", "b")
			c.budget("web", "max 1").Status = policyv1.PodDisruptionBudgetStatus{ExpectedPods: 3, DesiredHealthy: 2, CurrentHealthy: 2}
		}, hangs("web", "a,b"), "it needs 2 healthy pods and has 2"},
	})
}

func TestDrainFollowsAStatelessRollout(t *testing.T) {
	c := newDrainCluster("a", "b", "c")
	pods := c.deployment("web", strings.Split("a b c a b c a b c a", " ")...)
	c.budget("web", "max 1")
	now := time.Hour
	c.evaluate(now)
	for _, pod := range pods {
		fixture.Recreate(pod, "", fixture.At(now))
		for range 2 {
			if report := c.evaluate(now); report.Verdict != v1.Settling {
				t.Fatalf("while pod %s starts: %s, %s", pod.Name, report.Verdict, report.Summary)
			}
			now += 4 * time.Minute
		}
		fixture.SetReady(pod, true, fixture.At(now))
	}
	fixture.Recreate(pods[9], "", fixture.At(now))
	if report := c.evaluate(now + time.Hour); report.Verdict != v1.Blocked {
		t.Errorf("once the rollout has stopped: %s", report.Verdict)
	}
}
