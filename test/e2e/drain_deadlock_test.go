package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/test/lab"
)

func TestDrainWithControllers(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	c.Create(t, lab.StorageClass())
	t.Run("seeded budgets", func(t *testing.T) { testDrainAgainstTheControllers(t, c) })
	t.Run("deadlocks", func(t *testing.T) { testDrainHangsWhereForecast(t, c) })
}

// drainTrial is a workload called db, with a namespace and nodes of its own,
// all named after the trial. Node a is the one to be drained.
type drainTrial struct {
	name  string
	hangs bool
	// before lists the nodes that are there when the pods are scheduled, and
	// after those that join later, as "NAME" or "NAME/ZONE".
	before, after  string
	maxUnavailable int32
	workload       func(drainTrial) []runtime.Object
	// tainted nodes join with a taint that the pods do not tolerate.
	tainted bool
}

func (d drainTrial) node(short string) string { return d.name + "-" + short }

func (d drainTrial) createNodes(t *testing.T, c *lab.Cluster, list string, tainted bool) {
	t.Helper()
	for spec := range strings.FieldsSeq(list) {
		short, zone, _ := strings.Cut(spec, "/")
		node := drainNode(d.node(short), d.name, d.node(cmp.Or(zone, "zone")))
		if tainted {
			node.Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
		}
		c.Create(t, node)
	}
}

func (d drainTrial) set(replicas int, mutators ...func(*appsv1.StatefulSet)) *appsv1.StatefulSet {
	set := lab.StatefulSet(d.name, "db", int32(replicas), mutators...)
	set.Spec.Template.Spec.NodeSelector = map[string]string{drainPool: d.name}
	return set
}

// forReplica reserves a volume for the claim of one of db's pods.
func (d drainTrial) forReplica(ordinal int) func(*corev1.PersistentVolume) {
	return func(pv *corev1.PersistentVolume) {
		pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: d.name, Name: fmt.Sprint("data-db-", ordinal)}
	}
}

// onVolumes gives each replica a volume on the node or in the zone named for it.
func onVolumes(volume func(string, string, ...func(*corev1.PersistentVolume)) *corev1.PersistentVolume, places ...string) func(drainTrial) []runtime.Object {
	return func(d drainTrial) []runtime.Object {
		var objects []runtime.Object
		for i, place := range places {
			objects = append(objects, volume(fmt.Sprint(d.name, "-", i), d.node(place), d.forReplica(i)))
		}
		return append(objects, d.set(len(places), lab.Claims("data")))
	}
}

func withoutVolumes(replicas int, change func(*corev1.PodSpec)) func(drainTrial) []runtime.Object {
	return func(d drainTrial) []runtime.Object {
		set := d.set(replicas)
		change(&set.Spec.Template.Spec)
		return []runtime.Object{set}
	}
}

func apartFrom(app string) *corev1.Affinity {
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
		TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{lab.AppLabel: app}},
	}}}}
}

// besideWeb returns a StatefulSet called web, and has the pods of another require its pod on their node.
func (d drainTrial) besideWeb(set *appsv1.StatefulSet) *appsv1.StatefulSet {
	web := lab.StatefulSet(d.name, "web", 1)
	web.Spec.Template.Spec.NodeSelector = map[string]string{drainPool: d.name}
	set.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: web.Spec.Selector}},
	}}
	return web
}

func following(webStays bool) func(drainTrial) []runtime.Object {
	return func(d drainTrial) []runtime.Object {
		set := d.set(2)
		web := d.besideWeb(set)
		if webStays {
			web.Spec.Template.Spec.NodeSelector[corev1.LabelHostname] = d.node("a")
		}
		return []runtime.Object{web, set}
	}
}

func drainTrials() []drainTrial {
	spread := func(policy corev1.NodeInclusionPolicy) func(drainTrial) []runtime.Object {
		return withoutVolumes(4, func(spec *corev1.PodSpec) {
			spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
				MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule, NodeTaintsPolicy: &policy,
				LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{lab.AppLabel: "db"}},
			}}
		})
	}
	shy := func(d drainTrial) []runtime.Object {
		rival := lab.Pod(d.name, "rival", d.node("b"), func(pod *corev1.Pod) { pod.Labels = map[string]string{lab.AppLabel: "rival"} })
		return append([]runtime.Object{rival}, withoutVolumes(2, func(spec *corev1.PodSpec) { spec.Affinity = apartFrom("rival") })(d)...)
	}
	plain := withoutVolumes(2, func(*corev1.PodSpec) {})
	cordonProof := withoutVolumes(2, func(spec *corev1.PodSpec) {
		spec.Tolerations = []corev1.Toleration{{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists}}
	})
	return []drainTrial{
		{name: "local-pair", hangs: true, before: "a b c", maxUnavailable: 1, workload: onVolumes(lab.LocalVolume, "a", "a", "b")},
		{name: "local-single", before: "a b c", maxUnavailable: 1, workload: onVolumes(lab.LocalVolume, "b", "b", "a")},
		{name: "local-in-budget", before: "a b c", maxUnavailable: 2, workload: onVolumes(lab.LocalVolume, "a", "a", "b")},
		{name: "zone-of-one", hangs: true, before: "a/east", after: "b/west", maxUnavailable: 1, workload: onVolumes(lab.ZonalVolume, "east", "east")},
		{name: "zone-of-two", before: "a/east", after: "b/east", maxUnavailable: 1, workload: onVolumes(lab.ZonalVolume, "east", "east")},
		{name: "tainted", hangs: true, before: "a", after: "b", tainted: true, maxUnavailable: 1, workload: plain},
		{name: "cordon-proof", before: "a", after: "b", tainted: true, maxUnavailable: 1, workload: cordonProof},
		{name: "repelled", hangs: true, before: "a", after: "b", maxUnavailable: 1, workload: shy},
		{name: "repelled-spare", before: "a", after: "b c", maxUnavailable: 1, workload: shy},
		{name: "apart", before: "a b", maxUnavailable: 1, workload: withoutVolumes(2, func(spec *corev1.PodSpec) { spec.Affinity = apartFrom("db") })},
		{name: "following", before: "a", after: "b", maxUnavailable: 1, workload: following(false)},
		{name: "following-stuck", hangs: true, before: "a", after: "b", maxUnavailable: 1, workload: following(true)},
		{name: "spread", hangs: true, before: "a b", maxUnavailable: 1, workload: spread(corev1.NodeInclusionPolicyIgnore)},
		{name: "spread-honor", before: "a b", maxUnavailable: 1, workload: spread(corev1.NodeInclusionPolicyHonor)},
	}
}

func testDrainHangsWhereForecast(t *testing.T, c *lab.Cluster) {
	trials := drainTrials()
	for _, d := range trials {
		d.createNodes(t, c, d.before, false)
		c.Create(t, lab.Namespace(d.name), lab.Budget(d.name, "db", d.maxUnavailable))
		// Bare pods wait for the later nodes, or they would be collected.
		c.Create(t, slices.DeleteFunc(d.workload(d), isPod)...)
	}
	for _, d := range trials {
		c.WaitReady(t, d.name, "db")
		d.createNodes(t, c, d.after, d.tainted)
		c.Create(t, slices.DeleteFunc(d.workload(d), func(o runtime.Object) bool { return !isPod(o) })...)
		waitForDisruptions(t, c, d.name, "db", d.maxUnavailable)
	}
	expectForecast := func(when string) {
		t.Helper()
		hanging := fixture.HangingNodes(drainFindings(t, "--kubeconfig", c.Kubeconfig))
		for _, d := range trials {
			if slices.Contains(hanging, d.node("a")) != d.hangs {
				t.Errorf("%s: trial %s should hang: %t; the check names %v", when, d.name, d.hangs, hanging)
			}
		}
	}
	expectForecast("beforehand")

	drains := map[string]*lab.Process{}
	for _, d := range trials {
		setCordon(t, c, d.node("a"), true)
		drains[d.name] = lab.Spawn(t, c.Command("kubectl", "drain", d.node("a")))
	}
	for _, d := range trials {
		if d.hangs {
			drains[d.name].WaitFor(t, d.name+" to deadlock", func() error { return deadlocked(t, c, d) })
		} else if code := drains[d.name].Wait(t); code != 0 {
			t.Errorf("the drain of %s ended with %d:\n%s", d.name, code, drains[d.name].Log())
		}
	}
	// kubectl asks again every five seconds.
	lab.Consistently(t, 6*time.Second, "the drains to hang", func() error {
		for _, d := range trials {
			if d.hangs && !drains[d.name].Running() {
				return fmt.Errorf("the drain of %s has ended:\n%s", d.name, drains[d.name].Log())
			}
		}
		return nil
	})
	expectForecast("while the drains hang")
}

func isPod(object runtime.Object) bool {
	_, ok := object.(*corev1.Pod)
	return ok
}

// deadlocked returns nil once the scheduler has refused an evicted pod, and the
// API server the eviction of one that is still on the node.
func deadlocked(t *testing.T, c *lab.Cluster, d drainTrial) error {
	t.Helper()
	pods, err := c.Client.CoreV1().Pods(d.name).List(t.Context(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	var unschedulable, refused bool
	for _, pod := range pods.Items {
		unschedulable = unschedulable || slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Reason == corev1.PodReasonUnschedulable
		})
		refused = refused || pod.Spec.NodeName == d.node("a") && dryRunEviction(t, c, d.name, pod.Name) == 429
	}
	if !unschedulable || !refused {
		return fmt.Errorf("a pod is unschedulable: %t; an eviction is refused: %t", unschedulable, refused)
	}
	return nil
}

// setCordon also does the part of the node lifecycle controller, which the lab leaves out.
func setCordon(t *testing.T, c *lab.Cluster, node string, cordoned bool) {
	t.Helper()
	patch := `{"spec":{"unschedulable":false,"taints":null}}`
	if cordoned {
		patch = fmt.Sprintf(`{"spec":{"unschedulable":true,"taints":[{"key":%q,"effect":"NoSchedule","timeAdded":%q}]}}`,
			corev1.TaintNodeUnschedulable, time.Now().UTC().Format(time.RFC3339))
	}
	if _, err := c.Client.CoreV1().Nodes().Patch(t.Context(), node, types.MergePatchType, []byte(patch), metav1.PatchOptions{}); err != nil {
		t.Fatal(err)
	}
}

func waitForDisruptions(t *testing.T, c *lab.Cluster, namespace, name string, allowed int32) {
	t.Helper()
	lab.Eventually(t, "budget "+name+" to allow its disruptions", func() error {
		budget, err := c.Client.PolicyV1().PodDisruptionBudgets(namespace).Get(t.Context(), name, metav1.GetOptions{})
		if err == nil && budget.Status.DisruptionsAllowed != allowed {
			return errors.New(budget.Status.String())
		}
		return err
	})
}

func drainReport(t *testing.T, args ...string) *finding.Report {
	t.Helper()
	result := lab.Holdpoint(t, append([]string{"check", "-o", "json"}, args...)...)
	var report finding.Report
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatalf("%v: %s", err, result)
	}
	return &report
}

func drainFindings(t *testing.T, args ...string) []v1.Finding {
	t.Helper()
	return slices.DeleteFunc(drainReport(t, args...).Findings, func(f v1.Finding) bool { return f.Reason != finding.DrainBlocked })
}
