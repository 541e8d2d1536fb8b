package collectors_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

func (c *drainCluster) killKubelet(node string, at time.Duration) {
	c.Node(node).Status.Conditions = []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: metav1.NewTime(fixture.At(at))},
	}
}

func TestDrainHangsOnADeadKubelet(t *testing.T) {
	t.Parallel()
	dead := func(at time.Duration, change func(*drainCluster)) func(*drainCluster) {
		return func(c *drainCluster) {
			c.deployment("api", "a", "b")
			fixture.Terminate(c.deployment("web", "a", "b")[0], fixture.At(at), 30*time.Second)
			c.killKubelet("a", at)
			change(c)
		}
	}
	runDrainCases(t, map[string]drainCase{
		"one finding for all its workloads": {dead(0, func(*drainCluster) {}), hangs("api", "a"), "web-0 on node a is Terminating"},
		"only just":                         {dead(59*time.Minute, func(*drainCluster) {}), hangsLately("api", "a"), "not Ready"},
		"while it reboots under a cordon":   {dead(30*time.Minute, func(c *drainCluster) { c.cordon("a") }), hangsMeanwhile("api", "a"), ""},
		"on Cluster API":                    {dead(0, func(c *drainCluster) { c.clusterAPI("a") }), hangs("api", "a"), "Cluster API stops waiting"},
		"where nothing is drained":          {build: dead(0, func(c *drainCluster) { c.openShift("SingleReplica", "None") })},
		"with nothing to evict": {build: func(c *drainCluster) {
			c.daemonSet("agent", fixture.NoClaims, "a", "b")
			c.killKubelet("a", 0)
		}},
	})
}

func TestASharedCauseCountsWhileAnyOfItsWorkloadsDoes(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		gate   string
		waived []string
		want   v1.Verdict
	}{
		"the first is outside the gate": {gate: "shop", want: v1.Blocked},
		"the first is waived":           {waived: []string{"api"}, want: v1.Blocked},
		"both are waived":               {waived: []string{"api", "web"}, want: v1.Safe},
		"both are outside the gate":     {gate: "mail", want: v1.Safe},
	} {
		c := newDrainCluster("a", "b")
		c.deployment("api", "a")
		c.deployment("web", "a")[0].Namespace = "shop"
		c.deployment("relay", "b")[0].Namespace = "mail"
		c.killKubelet("a", 0)
		var err error
		if c.policy.Gating, err = engine.ParseNamespaceFilter(test.gate); err != nil {
			t.Fatal(err)
		}
		for _, workload := range test.waived {
			c.policy.Waivers = append(c.policy.Waivers, v1.Waiver{Namespace: c.Pod(workload + "-0").Namespace, Workload: workload})
		}
		if report := c.evaluate(time.Hour); report.Verdict != test.want || len(report.Findings) != 1 {
			t.Errorf("%s: %s with %d findings, want %s with one", name, report.Verdict, len(report.Findings), test.want)
		}
	}
}

func TestDrainHangsOnAPodThatStaysTerminating(t *testing.T) {
	t.Parallel()
	leaving := func(at, grace time.Duration) func(*drainCluster) {
		return func(c *drainCluster) { fixture.Terminate(c.deployment("web", "a", "b")[0], fixture.At(at), grace) }
	}
	// The kubelet ends a pod that a finalizer holds.
	ended := func(pod *corev1.Pod) {
		fixture.Terminate(pod, fixture.At(0), 0)
		pod.Finalizers, pod.Status.Phase = []string{"example.com/hold"}, corev1.PodSucceeded
	}
	runDrainCases(t, map[string]drainCase{
		"long after its grace period":   {leaving(0, 30*time.Second), hangs("web", "a"), "still Terminating"},
		"just after its grace period":   {build: leaving(59*time.Minute, 30*time.Second)},
		"within a long grace period":    {build: leaving(0, 2*time.Hour)},
		"the only pod, which has ended": {func(c *drainCluster) { ended(c.deployment("web", "a")[0]) }, hangs("web", "a"), "example.com/hold"},
		"a replica that has ended": {func(c *drainCluster) {
			set := c.StatefulSet("db", fixture.NoClaims, "a")
			set.Spec.Replicas = new(int32(0))
			ended(c.Pod("db-0"))
		}, hangs("db", "a"), "example.com/hold"},
		"a DaemonSet's pod": {build: func(c *drainCluster) { ended(c.daemonSet("agent", fixture.NoClaims, "a")[0]) }},
		"on a deleted node": {build: func(c *drainCluster) { ended(c.deployment("web", "gone")[0]) }},
	})
}

func TestDrainWarnsOfBarePods(t *testing.T) {
	t.Parallel()
	bare := func(change func(*drainCluster, *corev1.Pod)) func(*drainCluster) {
		return func(c *drainCluster) { change(c, c.barePods("debug", "a")[0]) }
	}
	runDrainCases(t, map[string]drainCase{
		"kubectl stops":      {bare(func(*drainCluster, *corev1.Pod) {}), mayHang("debug-0", "a"), "kubectl drain stops at node a"},
		"OpenShift forces":   {bare(func(c *drainCluster, _ *corev1.Pod) { c.openShift("HighlyAvailable", "AWS") }), mayHang("debug-0", "a"), "OpenShift deletes it"},
		"OpenShift's own":    {build: bare(func(_ *drainCluster, pod *corev1.Pod) { pod.Namespace = "openshift-etcd" })},
		"one that has ended": {build: bare(func(_ *drainCluster, pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded })},
		"a static pod": {build: bare(func(_ *drainCluster, pod *corev1.Pod) {
			pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"}
		})},
	})
}

// evictionWebhook adds a webhook that fails closed, and calls Service gate-webhook in the namespace ops.
func (c *drainCluster) evictionWebhook() *admissionv1.ValidatingWebhook {
	configuration := &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "gate", CreationTimestamp: metav1.NewTime(fixture.At(0))},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name:         "evictions.example.com",
			ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "ops", Name: "gate-webhook"}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods/eviction"}},
			}},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: fixture.Namespace}},
		}},
	}
	c.Add(configuration)
	return &configuration.Webhooks[0]
}

func TestDrainHangsOnAWebhookThatIsDown(t *testing.T) {
	t.Parallel()
	type webhook = admissionv1.ValidatingWebhook
	down := func(change func(*drainCluster, *webhook)) func(*drainCluster) {
		return func(c *drainCluster) {
			c.deployment("api", "a")
			c.deployment("web", "b")
			c.deployment("other", "c")[0].Namespace = "ops"
			backend := c.deployment("gate", "c")[0]
			backend.Namespace = "ops"
			c.Service("gate-webhook", backend)
			fixture.SetReady(backend, false, fixture.At(0))
			change(c, c.evictionWebhook())
		}
	}
	resource := func(name string) func(*drainCluster) {
		return down(func(_ *drainCluster, w *webhook) { w.Rules[0].Resources = []string{name} })
	}
	defined := func(ready bool) func(*drainCluster) {
		return down(func(c *drainCluster, w *webhook) {
			w.Name, w.ClientConfig.Service = "pod-eviction-data.grafana.com", nil
			operator := c.deployment("operator", "a")[0]
			operator.Labels["name"] = "rollout-operator"
			fixture.SetReady(operator, ready, fixture.At(0))
		})
	}
	optIn := &metav1.LabelSelector{MatchLabels: map[string]string{"guarded": "true"}}
	runDrainCases(t, map[string]drainCase{
		"a definition names its pods":        {defined(false), hangs("api", "a,b"), "operator-0 is not Ready"},
		"those pods are Ready":               {build: defined(true)},
		"one finding for all that it covers": {down(func(*drainCluster, *webhook) {}), hangs("api", "a,b"), "ops/gate-0 is not Ready"},
		"uninstalled": {down(func(_ *drainCluster, w *webhook) { w.ClientConfig.Service.Namespace = "gone" }),
			hangs("api", "a,b"), "kubectl delete validatingwebhookconfiguration gate"},
		"its Service is gone":         {down(func(_ *drainCluster, w *webhook) { w.ClientConfig.Service.Name = "admission" }), hangs("api", "a,b"), ""},
		"a rule on pods":              {resource("pods"), hangs("api", "a,b"), "creat"},
		"a rule on every resource":    {resource("*"), hangs("api", "a,b"), "creat"},
		"a rule on every subresource": {resource("*/*"), hangs("api", "a,b"), ""},
		"namespaces opt in":           {down(func(_ *drainCluster, w *webhook) { w.NamespaceSelector = optIn }), mayHang("api", "a,b,c"), "cannot see"},
		"it has conditions": {down(func(_ *drainCluster, w *webhook) { w.MatchConditions = []admissionv1.MatchCondition{{Name: "some"}} }),
			mayHang("api", "a,b"), "cannot see"},

		"its backend is Ready": {build: down(func(c *drainCluster, _ *webhook) { fixture.SetReady(c.Pod("gate-0"), true, fixture.At(0)) })},
		"it fails open":        {build: down(func(_ *drainCluster, w *webhook) { w.FailurePolicy = new(admissionv1.Ignore) })},
		"it is called by URL":  {build: down(func(_ *drainCluster, w *webhook) { w.ClientConfig.Service = nil })},
		"its endpoints are kept by hand": {build: down(func(c *drainCluster, _ *webhook) {
			fixture.Get[*corev1.Service](c.Cluster, "gate-webhook").Spec.Selector = nil
		})},
		"a rule on another resource":                 {build: resource("configmaps")},
		"it selects by a label that no eviction has": {build: down(func(_ *drainCluster, w *webhook) { w.ObjectSelector = optIn })},
		"it covers another namespace": {build: down(func(_ *drainCluster, w *webhook) {
			w.NamespaceSelector.MatchLabels[corev1.LabelMetadataName] = "elsewhere"
		})},
		"its namespace is not in the dump": {build: down(func(c *drainCluster, w *webhook) {
			c.Origin.FromFiles, w.ClientConfig.Service.Namespace = true, "gone"
		})},
	})
}

func TestDrainNamesTheWebhooksThatSeeEvictions(t *testing.T) {
	t.Parallel()
	for resource, named := range map[string]bool{"pods/eviction": true, "pods": false} {
		c := newDrainCluster("a")
		webhook := c.evictionWebhook()
		webhook.FailurePolicy, webhook.Rules[0].Resources = new(admissionv1.Ignore), []string{resource}
		checks := c.evaluate(time.Hour).Checks
		note := checks[slices.IndexFunc(checks, func(check v1.CheckStatus) bool { return check.Name == finding.CheckDrain })].Note
		if strings.Contains(note, webhook.Name) != named {
			t.Errorf("with a rule on %s, the note is %q", resource, note)
		}
	}
}
