package disruption_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// now is how long after its objects were made a scene is judged.
const now = 3 * time.Hour

// scene is a cluster of nodes a to f, whose StatefulSets make one group, db.
type scene struct {
	*fixture.Cluster
	policy engine.Policy
	sets   []*appsv1.StatefulSet
}

// newScene adds a StatefulSet for each word of layout, with a pod on the node
// of each letter: "ab c" is x-0 on a, x-1 on b and y-0 on c.
func newScene(tolerates, layout string, storage fixture.Storage) *scene {
	s := &scene{Cluster: fixture.New("a", "b", "c", "d", "e", "f")}
	for i, nodes := range strings.Fields(layout) {
		set := s.StatefulSet("xyz"[i:i+1], storage, strings.Split(nodes, "")...)
		set.Annotations = map[string]string{cluster.GroupAnnotation: "db", cluster.ToleratesAnnotation: tolerates}
		s.Label(set, "group=db")
		s.sets = append(s.sets, set)
	}
	return s
}

func (s *scene) budget(key, value string, maxUnavailable int32) {
	s.Add(&policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: fixture.Namespace, Name: value, CreationTimestamp: metav1.NewTime(fixture.At(0))},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}, MaxUnavailable: new(intstr.FromInt32(maxUnavailable)),
		},
	})
}

func (s *scene) down(pod string) { fixture.SetReady(s.Pod(pod), false, fixture.At(now-time.Minute)) }

func (s *scene) cordon(name string, ago time.Duration) {
	node := s.Node(name)
	node.Spec.Unschedulable = true
	node.Spec.Taints = []corev1.Taint{{
		Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule, TimeAdded: new(metav1.NewTime(fixture.At(now - ago))),
	}}
}

func (s *scene) report() *finding.Report {
	evaluation, _ := engine.Evaluate(engine.Inputs{Snapshot: s.Snapshot()}, engine.Memory{}, s.policy, engine.At(fixture.At(now)))
	return evaluation.Report
}

func answer(t *testing.T, report *finding.Report, node string) *finding.Report {
	t.Helper()
	answer, err := report.ForNode(node)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func refusedNodes(t *testing.T, report *finding.Report) string {
	t.Helper()
	var refused strings.Builder
	for _, node := range report.KnownNodes {
		if answer(t, report, node).Verdict != v1.Safe {
			refused.WriteString(node)
		}
	}
	return refused.String()
}

func TestWhichNodesAreRefused(t *testing.T) {
	oneAtATime := func(s *scene) { s.budget("group", "db", 1) }
	// Every node is left with less than the group's pods ask for.
	withoutRoom := func(s *scene) {
		for node := range strings.SplitSeq("abcdef", "") {
			s.Node(node).Status.Allocatable[corev1.ResourceCPU] = resource.MustParse("100m")
		}
		s.EachPodSpec(s.sets[0], func(spec *corev1.PodSpec) {
			spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}}}}
		})
	}
	sharedBudget := func(maxUnavailable int32) func(*scene) {
		return func(s *scene) {
			s.ReplicaSetPods("web", "a")
			s.Pod("web-0").Labels["group"] = "db"
			s.budget("group", "db", maxUnavailable)
		}
	}
	down := func(pod string) func(*scene) { return func(s *scene) { s.down(pod) } }
	waive := func(reason v1.Reason) func(*scene) {
		return func(s *scene) { s.policy.Waivers = []v1.Waiver{{Reason: reason, Why: "accepted"}} }
	}
	for _, tc := range []struct {
		name, tolerates, layout string
		changes                 []func(*scene)
		pinned                  bool
		refused                 string
	}{
		{name: "well spread", tolerates: "minority", layout: "abc"},
		{name: "a majority across sets", tolerates: "minority", layout: "ab a", refused: "a"},
		{name: "a minority on one node", tolerates: "minority", layout: "aabcd"},
		{name: "two voters", tolerates: "minority", layout: "ab", refused: "ab"},
		{name: "one voter", tolerates: "minority", layout: "a"},
		{name: "every copy", tolerates: "all-but-one", layout: "a a", refused: "a"},
		{name: "all copies but one", tolerates: "all-but-one", layout: "a ab"},
		{name: "more than the number", tolerates: "1", layout: "aabcde", refused: "a"},
		{name: "just the number", tolerates: "2", layout: "aabcde"},
		{name: "a domain on one node", tolerates: "one-domain", layout: "aa bc de"},
		{name: "two domains on one node", tolerates: "one-domain", layout: "ab ac de", refused: "a"},
		{name: "a domain of only two", tolerates: "one-domain", layout: "aa bc", refused: "a"},

		{name: "a budget takes them in turn", tolerates: "minority", layout: "ab a", changes: []func(*scene){oneAtATime}},
		{name: "but they cannot come up elsewhere", tolerates: "minority", layout: "ab a", changes: []func(*scene){oneAtATime}, pinned: true, refused: "a"},
		{name: "a budget that is too loose", tolerates: "minority", layout: "aab", changes: []func(*scene){func(s *scene) { s.budget("group", "db", 2) }}, refused: "a"},
		{name: "a loose budget that other pods may come last under", tolerates: "minority", layout: "aab", refused: "a", changes: []func(*scene){sharedBudget(2)}},
		{name: "and a tight one", tolerates: "minority", layout: "aab", changes: []func(*scene){sharedBudget(1)}},
		{name: "a budget for each set", tolerates: "minority", layout: "ab a", refused: "a", changes: []func(*scene){
			func(s *scene) { s.budget("app", "x", 1); s.budget("app", "y", 1) },
		}},
		{name: "no budget waits for a settle time", tolerates: "minority", layout: "aab", refused: "a", changes: []func(*scene){
			oneAtATime, func(s *scene) { s.sets[0].Annotations[cluster.SettleAnnotation] = "1m" },
		}},
		{name: "nor after a pod has had to wait for room", tolerates: "minority", layout: "aab", refused: "a", changes: []func(*scene){
			oneAtATime, withoutRoom, func(s *scene) { s.sets[0].Annotations[cluster.SettleAnnotation] = "1m" },
		}},
		{name: "which alone is only a possible hang", tolerates: "minority", layout: "aab", changes: []func(*scene){oneAtATime, withoutRoom}},
		{name: "no spare node", tolerates: "minority", layout: "aaa", refused: "a", changes: []func(*scene){func(s *scene) {
			s.EachPodSpec(s.sets[0], func(spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{corev1.LabelHostname: "a"} })
		}}},

		{name: "one at a time, though five could spare two", tolerates: "minority", layout: "abcde", changes: []func(*scene){down("x-0")}, refused: "bcde"},
		{name: "a peer in another set is down", tolerates: "all-but-one", layout: "a bc", changes: []func(*scene){down("x-0")}, refused: "bc"},
		{name: "a number lets a second go", tolerates: "2", layout: "abcde", changes: []func(*scene){down("x-0")}},
		{name: "and no third", tolerates: "2", layout: "abcde", changes: []func(*scene){down("x-0"), down("x-1")}, refused: "cde"},
		{name: "a domain goes together", tolerates: "one-domain", layout: "ab cd ef", changes: []func(*scene){down("x-0")}, refused: "cdef"},
		{name: "but no other domain after it", tolerates: "one-domain", layout: "ab bc de", refused: "bcde", changes: []func(*scene){
			down("x-0"), func(s *scene) { s.Guard("f") },
		}},
		{name: "nor a second that follows while the first settles", tolerates: "2", layout: "aa b", refused: "a", changes: []func(*scene){
			down("y-0"), func(s *scene) { s.budget("app", "x", 1); s.sets[0].Annotations[cluster.SettleAnnotation] = "1m" },
		}},
		{name: "a peer is not yet available", tolerates: "minority", layout: "abc", refused: "bc", changes: []func(*scene){func(s *scene) {
			s.sets[0].Spec.MinReadySeconds = 600
			fixture.SetReady(s.Pod("x-0"), true, fixture.At(now-time.Minute))
		}}},

		{name: "a peer's drain has begun", tolerates: "minority", layout: "abc", refused: "ac", changes: []func(*scene){func(s *scene) { s.cordon("b", time.Minute) }}},
		{name: "a cordon of two hours is no drain", tolerates: "minority", layout: "abc", changes: []func(*scene){func(s *scene) { s.cordon("b", 2*time.Hour) }}},
		{name: "the earlier drain goes first", tolerates: "minority", layout: "abc", refused: "ac", changes: []func(*scene){func(s *scene) {
			s.cordon("a", time.Minute)
			s.cordon("b", 2*time.Minute)
		}}},
		{name: "and then the first by name", tolerates: "minority", layout: "abc", refused: "ac", changes: []func(*scene){func(s *scene) {
			s.Node("b").Spec.Unschedulable, s.Node("c").Spec.Unschedulable = true, true
		}}},

		{name: "a waiver accepts the outage", tolerates: "minority", layout: "aab", changes: []func(*scene){waive(finding.MajorityOnOneNode)}},
		{name: "but not a peer that is down", tolerates: "minority", layout: "aab", changes: []func(*scene){waive(finding.MajorityOnOneNode), down("x-2")}, refused: "a"},
		{name: "nor does waiving that accept the outage", tolerates: "minority", layout: "aab", changes: []func(*scene){waive(finding.ReplicaUnavailable), down("x-2")}, refused: "a"},
		{name: "a lowered severity accepts it", tolerates: "minority", layout: "aab", changes: []func(*scene){func(s *scene) {
			s.policy.Reasons = map[v1.Reason]engine.ReasonPolicy{finding.MajorityOnOneNode: {Severity: v1.Warning}}
		}}},
		{name: "a bad annotation is not judged", tolerates: "many", layout: "ab", refused: "ab"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			storage := fixture.NetworkVolumes
			if tc.pinned {
				storage = fixture.LocalVolumes
			}
			s := newScene(tc.tolerates, tc.layout, storage)
			for _, change := range tc.changes {
				change(s)
			}
			if refused := refusedNodes(t, s.report()); refused != tc.refused {
				t.Errorf("refused %q, want %q", refused, tc.refused)
			}
		})
	}
}

func TestTheVerdictOnACrowdedNode(t *testing.T) {
	for _, tc := range []struct {
		tolerates, layout string
		budget            bool
		want, says        string
	}{
		{"minority", "aab", false, "MajorityOnOneNode blocker", "leaves no majority"},
		{"minority", "aab", true, "MajorityOnOneNode warning", "leave in turn"},
		{"minority", "aaa", true, "WorkloadSinglePointOfFailure blocker", "takes the workload down"},
		{"minority", "ab", false, "MajorityOnOneNode blocker", "either"},
		{"all-but-one", "aab", false, "MajorityOnOneNode warning", "leaves only 1"},
		{"1", "aabcde", false, "WorkloadSinglePointOfFailure blocker", "can spare 1 member"},
		{"1", "aabcde", true, "WorkloadSinglePointOfFailure warning", "leave in turn"},
		{"2", "aabcde", false, "", ""},
		{"one-domain", "aa bb cc", false, "", ""},
	} {
		t.Run(fmt.Sprint(tc.tolerates, " ", tc.layout, " ", tc.budget), func(t *testing.T) {
			s := newScene(tc.tolerates, tc.layout, fixture.NetworkVolumes)
			if tc.budget {
				s.budget("group", "db", 1)
			}
			var got, message string
			for _, f := range s.report().Findings {
				if f.Check == finding.CheckSpread {
					got, message = got+fmt.Sprint(f.Reason, " ", f.Severity), f.Message
				}
			}
			if got != tc.want || !strings.Contains(message, tc.says) {
				t.Errorf("have %q (%s), want %q that says %q", got, message, tc.want, tc.says)
			}
			if tc.tolerates != "minority" && strings.Contains(message, "majority") {
				t.Errorf("nothing votes, yet: %s", message)
			}
		})
	}
}

func TestEffects(t *testing.T) {
	for _, tc := range []struct {
		name, layout string
		storage      fixture.Storage
		change       func(*scene)
		want         []string
	}{
		{"free to move", "ab", fixture.NetworkVolumes, nil, []string{"x-0 moves"}},
		{"tied to the node", "ab", fixture.LocalVolumes, nil, []string{"x-0 waits"}},
		{"the only replica", "a", fixture.NetworkVolumes, nil, []string{"x-0 moves", "x-0 downtime"}},
		{"every replica", "a a", fixture.NetworkVolumes, nil, []string{"x-0 moves", "x-0 outage", "y-0 moves", "y-0 outage"}},
		{"the last one up", "ab", fixture.NetworkVolumes, func(s *scene) { s.down("x-1") }, []string{"x-0 moves", "x-0 outage"}},
		{"a pending change", "ab", fixture.NetworkVolumes, func(s *scene) {
			s.sets[0].Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
			s.Revise(s.sets[0], "x-2", fixture.At(0))
		}, []string{"x-0 moves", "x-0 update"}},
		{"a change that a partition holds back", "ab", fixture.NetworkVolumes, func(s *scene) {
			s.sets[0].Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(2))}
			s.Revise(s.sets[0], "x-2", fixture.At(0))
		}, []string{"x-0 moves"}},
		{"a primary that Patroni replaces", "ab", fixture.NetworkVolumes, func(s *scene) {
			s.Label(s.sets[0], "application=spilo,cluster-name=db,spilo-role=replica")
			s.Pod("x-0").Labels["spilo-role"] = "master"
		}, []string{"x-0 moves", "x-0 failover"}},
		{"replicas without data", "aa", fixture.NoClaims, nil, []string{"x-0 moves", "x-0 downtime", "x-1 moves", "x-1 downtime"}},
		{"a fixed primary", "a b", fixture.NetworkVolumes, func(s *scene) {
			s.Label(s.sets[0], "app.kubernetes.io/name=postgresql,app.kubernetes.io/component=primary")
		}, []string{"x-0 moves", "x-0 downtime"}},
		{"a disk that goes with its node", "ab", fixture.LocalVolumes, func(s *scene) { s.policy.Strategy = "replace" }, []string{"x-0 lost"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := newScene("all-but-one", tc.layout, tc.storage)
			if tc.change != nil {
				tc.change(s)
			}
			var got []string
			for _, effect := range answer(t, s.report(), "a").Effects {
				got = append(got, fmt.Sprint(effect.Pod, " ", effect.Effect))
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestASafeSummarySaysWhatItCostsAnyway(t *testing.T) {
	s := newScene("all-but-one", "a", fixture.NetworkVolumes)
	report := s.report()
	for _, r := range []*finding.Report{report, answer(t, report, "a")} {
		if r.Verdict != v1.Safe || !strings.Contains(r.Summary, "1 workload with a single replica") {
			t.Errorf("node %q: %s: %s", r.Node, r.Verdict, r.Summary)
		}
	}
	if summary := answer(t, report, "b").Summary; summary != "nothing blocks" {
		t.Errorf("an empty node: %s", summary)
	}

	s.budget("group", "db", 0)
	s.OwnedPod("web", fixture.Owner("apps/v1", "ReplicaSet", "web"), fixture.NoClaims, "b").Namespace = "shop"
	var err error
	if s.policy.Gating, err = engine.ParseNamespaceFilter("shop"); err != nil {
		t.Fatal(err)
	}
	if r := answer(t, s.report(), "a"); r.Verdict != v1.Safe || !strings.Contains(r.Summary, "would hang on data/x") {
		t.Errorf("a hang outside the gate: %s: %s", r.Verdict, r.Summary)
	}
}

// The race detector watches this: the first questions build the indexes.
func TestAnswersMayBeAskedForConcurrently(t *testing.T) {
	s := newScene("minority", "aab cd", fixture.NetworkVolumes)
	s.budget("group", "db", 1)
	s.down("y-1")
	s.policy.Disabled = []string{finding.CheckDrain}
	want, report := refusedNodes(t, s.report()), s.report()
	got := make([]string, 8)
	var askers sync.WaitGroup
	for i := range got {
		askers.Go(func() { got[i] = refusedNodes(t, report) })
	}
	askers.Wait()
	if want != "abc" || slices.ContainsFunc(got, func(refused string) bool { return refused != want }) {
		t.Errorf("refused %q alone and %q together, want abc", want, got)
	}
}

// Each of these holds in one rule only, which no other test needs.
func TestTheRulesThatDecideACrowdedNode(t *testing.T) {
	for name, tc := range map[string]struct {
		change  func(*scene)
		refused string
	}{
		"a budget lets them go in turn": {func(*scene) {}, ""},
		"unless its status allows two for now": {func(s *scene) {
			fixture.Get[*policyv1.PodDisruptionBudget](s.Cluster, "db").Status = policyv1.PodDisruptionBudgetStatus{
				ExpectedPods: 3, DesiredHealthy: 2, CurrentHealthy: 4, DisruptionsAllowed: 2,
			}
		}, "a"},
		"or the platform restarts nodes without a drain": {func(s *scene) {
			s.Records = append(s.Records, &cluster.Infrastructure{ControlPlaneTopology: "SingleReplica"})
		}, "a"},
	} {
		s := newScene("minority", "aab", fixture.NetworkVolumes)
		s.budget("group", "db", 1)
		tc.change(s)
		if refused := refusedNodes(t, s.report()); refused != tc.refused {
			t.Errorf("%s: refused %q, want %q", name, refused, tc.refused)
		}
	}
}

func TestADrainMovesPodsAgainstTheRoomThatThereIs(t *testing.T) {
	const gpu = corev1.ResourceName("example.com/gpu")
	wants := func(s *scene, name corev1.ResourceName, amount string) {
		s.EachPodSpec(s.sets[0], func(spec *corev1.PodSpec) {
			spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{name: resource.MustParse(amount)}}}}
		})
	}
	gpus := func(onB string) func(*scene) {
		return func(s *scene) {
			wants(s, gpu, "1")
			s.Node("a").Status.Allocatable[gpu], s.Node("b").Status.Allocatable[gpu] = resource.MustParse("2"), resource.MustParse(onB)
		}
	}
	attachments := func(limit int64) func(*scene) {
		return func(s *scene) {
			for _, pod := range []string{"x-0", "x-1"} {
				fixture.Get[*corev1.PersistentVolume](s.Cluster, "pv-"+pod).Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "disk"}
			}
			s.Records = append(s.Records, &cluster.CSINode{Meta: cluster.Meta{Kind: cluster.KindCSINode, Name: "b"}, Limits: map[string]int64{"disk": limit}})
		}
	}
	noPlugin := func(s *scene) {
		attachments(0)(s)
		fixture.Get[*corev1.PersistentVolume](s.Cluster, "pv-x-1").Spec.CSI = nil
		s.Records[0].(*cluster.CSINode).Name = "a"
		s.Records = append(s.Records, &cluster.CSINode{Meta: cluster.Meta{Kind: cluster.KindCSINode, Name: "b"}})
	}
	for name, tc := range map[string]struct {
		change func(*scene)
		lacks  string
	}{
		"room for one":     {func(s *scene) { wants(s, corev1.ResourceCPU, "3") }, "CPU"},
		"a GPU for one":    {gpus("1"), string(gpu)},
		"a GPU for each":   {gpus("2"), ""},
		"one attachment":   {attachments(1), "volumes of disk"},
		"no node plugin":   {noPlugin, "volumes of disk"},
		"no limit":         {attachments(0), ""},
		"two attachments":  {attachments(2), ""},
		"what no node has": {func(s *scene) { wants(s, gpu, "1") }, ""},
	} {
		s := newScene("all-but-one", "aa", fixture.NetworkVolumes)
		for _, node := range []string{"c", "d", "e", "f"} {
			s.Remove(s.Node(node))
		}
		tc.change(s)
		var waits []string
		for _, effect := range answer(t, s.report(), "a").Effects {
			if effect.Effect == v1.EffectWaits {
				waits = append(waits, effect.Why)
			}
		}
		if len(waits) != min(len(tc.lacks), 1) || (waits != nil && !strings.HasSuffix(waits[0], tc.lacks)) {
			t.Errorf("%s: pods wait as %q, want one that lacks %q", name, waits, tc.lacks)
		}
	}
}
