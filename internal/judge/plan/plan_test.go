package plan_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/judge/plan"
)

// now is how long after its objects were made a scene is planned.
const now = 3 * time.Hour

// scene is a cluster whose nodes are named by one letter each.
type scene struct {
	*fixture.Cluster
	policy engine.Policy
}

func newScene(nodes string) *scene { return &scene{Cluster: fixture.New(strings.Split(nodes, "")...)} }

// group adds a StatefulSet with a pod on the node of each letter.
func (s *scene) group(name, tolerates, nodes string, storage fixture.Storage) *appsv1.StatefulSet {
	set := s.StatefulSet(name, storage, strings.Split(nodes, "")...)
	set.Annotations = map[string]string{cluster.ToleratesAnnotation: tolerates}
	return set
}

// stateless adds the pods of a ReplicaSet.
func (s *scene) stateless(name, nodes string) { s.ReplicaSetPods(name, strings.Split(nodes, "")...) }

// postgres adds a group whose first member is the primary.
func (s *scene) postgres(nodes string) {
	set := s.StatefulSet("pg", fixture.LocalVolumes, strings.Split(nodes, "")...)
	s.Label(set, "application=spilo,cluster-name=pg,spilo-role=replica")
	s.Pod("pg-0").Labels["spilo-role"] = "master"
}

func (s *scene) apart(set *appsv1.StatefulSet) {
	s.EachPodSpec(set, func(spec *corev1.PodSpec) { spec.Affinity = fixture.Apart(set.Name, corev1.LabelHostname) })
}

func (s *scene) budget(name, app string, maxUnavailable int32) {
	s.Budget(name, app, intstr.FromInt32(maxUnavailable))
}

func (s *scene) evaluate() engine.Evaluation {
	evaluation, _ := engine.Evaluate(engine.Inputs{Snapshot: s.Snapshot()}, engine.Memory{}, s.policy, engine.At(fixture.At(now)))
	return evaluation
}

func (s *scene) plan(t *testing.T, options v1.PlanOptions) *v1.Plan {
	t.Helper()
	made, err := s.evaluate().Report.Plan(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

// wavesOf has a word for each wave.
func wavesOf(p *v1.Plan) string {
	var words []string
	for _, wave := range p.Waves {
		words = append(words, strings.Join(wave.Nodes, ""))
	}
	return strings.Join(words, " ")
}

// costsOf marks what is only possible with a question mark.
func costsOf(p *v1.Plan) []string {
	var costs []string
	for _, cost := range p.Costs {
		kind := string(cost.Kind)
		if cost.Possible {
			kind += "?"
		}
		costs = append(costs, fmt.Sprint(kind, " ", cost.Workload.Name, " ", cost.Waves))
	}
	return costs
}

func TestWavesAndCosts(t *testing.T) {
	const local, network = fixture.LocalVolumes, fixture.NetworkVolumes
	for _, tc := range []struct {
		name, nodes string
		parallel    int
		build       func(*scene)
		waves       string
		costs       []string
	}{
		{
			name: "the emptiest node first", nodes: "abcd", waves: "d a b c",
			build: func(s *scene) { s.group("db", "minority", "abc", local) },
		},
		{
			name: "the control plane first, and one node at a time", nodes: "abcd", parallel: 3, waves: "d c ab",
			build: func(s *scene) {
				s.stateless("web", "c")
				s.Node("c").Labels["node-role.kubernetes.io/control-plane"], s.Node("d").Labels["node-role.kubernetes.io/master"] = "", ""
				s.Node("d").Spec.Taints = []corev1.Taint{{Key: "node-role.kubernetes.io/master", Effect: corev1.TaintEffectNoSchedule}}
			},
		},
		{
			name: "the primary last, so that it fails over once", nodes: "abc", waves: "b c a", costs: []string{"failover pg [3]"},
			build: func(s *scene) { s.postgres("abc") },
		},
		{
			name: "a primary that must go first fails over twice", nodes: "ab", waves: "a b", costs: []string{"failover pg [1 2]"},
			build: func(s *scene) {
				s.postgres("ab")
				s.Node("a").Labels["node-role.kubernetes.io/control-plane"] = ""
			},
		},
		{
			name: "a drain under way is finished first, and its pod comes back", nodes: "abc", waves: "c a b",
			build: func(s *scene) {
				s.group("db", "minority", "abc", local)
				s.stateless("web", "c")
				s.Node("c").Spec.Unschedulable = true
				fixture.Unschedule(s.Pod("db-2"), fixture.At(now-time.Minute))
			},
		},
		{
			name: "a member that is down stays down", nodes: "abc", waves: "c a b", costs: []string{"outage db [2 3]"},
			build: func(s *scene) {
				s.group("db", "minority", "abc", local)
				fixture.SetReady(s.Pod("db-2"), false, fixture.At(0))
			},
		},
		{
			name: "voters leave one at a time", nodes: "abcdef", parallel: 3, waves: "ad be cf",
			build: func(s *scene) {
				s.group("db", "minority", "abc", local)
				s.group("queue", "minority", "def", local)
			},
		},
		{
			name: "as many together as the group can spare", nodes: "abcde", parallel: 3, waves: "ab cd e",
			build: func(s *scene) { s.group("db", "2", "abcde", local) },
		},
		{
			name: "but not into a deadlock", nodes: "abcde", parallel: 3, waves: "a b c d e",
			build: func(s *scene) {
				s.group("db", "2", "abcde", local)
				s.budget("db", "db", 1)
			},
		},
		{
			name: "nor with every pod of a stateless workload", nodes: "ab", parallel: 2, waves: "a b",
			build: func(s *scene) { s.stateless("web", "ab") },
		},
		{
			name: "a crowded node", nodes: "ab", waves: "b a", costs: []string{"outage db [2]"},
			build: func(s *scene) { s.group("db", "minority", "aab", local) },
		},
		{
			name: "a crowd that the upgrade itself makes", nodes: "abc", waves: "a b c", costs: []string{"outage db [2]"},
			build: func(s *scene) { s.group("db", "minority", "abc", network) },
		},
		{
			name: "a crowd that the scheduler may make", nodes: "abcd", waves: "d a b c", costs: []string{"outage? db [3]"},
			build: func(s *scene) { s.group("db", "minority", "abc", network) },
		},
		{
			name: "anti-affinity prevents it", nodes: "abcd", waves: "d a b c",
			build: func(s *scene) { s.apart(s.group("db", "minority", "abc", network)) },
		},
		{
			name: "and a budget makes it harmless", nodes: "abc", waves: "a b c",
			build: func(s *scene) {
				s.group("db", "minority", "abc", network)
				s.budget("db", "db", 1)
			},
		},
		{
			name: "a single replica moves once if it can", nodes: "abc", waves: "b c a", costs: []string{"downtime db [3]"},
			build: func(s *scene) { s.group("db", "all-but-one", "a", network) },
		},
		{
			name: "a budget without slack", nodes: "abc", waves: "c a b", costs: []string{"hang web [2 3]"},
			build: func(s *scene) {
				s.stateless("web", "ab")
				s.budget("web", "web", 0)
			},
		},
		{
			name: "a waived hang is a hang", nodes: "ab", waves: "b a", costs: []string{"hang web [2]"},
			build: func(s *scene) {
				s.stateless("web", "a")
				s.budget("web", "web", 0)
				s.policy.Waivers = []v1.Waiver{{Reason: finding.DrainBlocked, Why: "accepted"}}
			},
		},
		{
			name: "a stateful pod that is stuck terminating", nodes: "abc", waves: "a b c", costs: []string{"hang db [1]"},
			build: func(s *scene) {
				s.group("db", "all-but-one", "abc", local)
				fixture.Terminate(s.Pod("db-0"), fixture.At(time.Hour), time.Minute)
			},
		},
		{
			name: "one that is within its grace period", nodes: "abc", waves: "a b c",
			build: func(s *scene) {
				s.group("db", "all-but-one", "abc", local)
				fixture.Terminate(s.Pod("db-0"), fixture.At(now), time.Minute)
			},
		},
		{
			name: "overlapping budgets", nodes: "abc", waves: "c a b", costs: []string{"hang web [2 3]"},
			build: func(s *scene) {
				s.stateless("web", "ab")
				s.budget("one", "web", 1)
				s.budget("two", "web", 1)
			},
		},
		{
			name: "a deadlock that is there already", nodes: "abcd", waves: "b c d a", costs: []string{"hang db [4]"},
			build: func(s *scene) {
				s.group("db", "minority", "aabcd", local)
				s.budget("db", "db", 1)
			},
		},
		{
			name: "a deadlock once a pod has moved", nodes: "ab", waves: "a b", costs: []string{"hang? web [2]"},
			build: func(s *scene) {
				s.stateless("web", "ab")
				s.budget("web", "web", 1)
				s.Pod("web-1").Spec.NodeSelector = map[string]string{corev1.LabelHostname: "b"}
			},
		},
		{
			name: "a pod that takes days to terminate", nodes: "abc", waves: "a b c", costs: []string{"hang? db [1]"},
			build: func(s *scene) {
				s.group("db", "minority", "abc", local)
				fixture.Terminate(s.Pod("db-0"), fixture.At(now-2*time.Hour), 7*24*time.Hour)
			},
		},
		{
			name: "and one that has only begun to", nodes: "abc", waves: "a b c",
			build: func(s *scene) {
				s.group("db", "minority", "abc", local)
				fixture.Terminate(s.Pod("db-0"), fixture.At(now-time.Second), 7*24*time.Hour)
			},
		},
		{
			name: "the guard waits for a pod that cannot move", nodes: "abc", waves: "b c a", costs: []string{"hang db [3]"},
			build: func(s *scene) {
				s.group("db", "minority", "aab", local)
				s.Guard("c")
			},
		},
		{
			name: "a surge node takes what has nowhere else to go", nodes: "abc", waves: "a b c",
			build: func(s *scene) {
				s.apart(s.group("db", "minority", "abc", network))
				s.budget("db", "db", 1)
				s.policy.Strategy = disruption.Replace
			},
		},
		{
			name: "lost members add up to an outage", nodes: "abc", waves: "a b c", costs: []string{"lost db [1 2 3]", "outage db [2 3]"},
			build: func(s *scene) {
				s.group("db", "minority", "abc", local)
				s.policy.Strategy = disruption.Replace
			},
		},
		{
			name: "and use a budget up", nodes: "ab", waves: "a b", costs: []string{"lost db [1 2]", "hang db [2]"},
			build: func(s *scene) {
				s.group("db", "all-but-one", "ab", local)
				s.budget("db", "db", 1)
				s.policy.Strategy = disruption.Replace
			},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := newScene(tc.nodes)
			tc.build(s)
			made := s.plan(t, v1.PlanOptions{MaxParallel: tc.parallel})
			if waves := wavesOf(made); waves != tc.waves {
				t.Errorf("waves %q, want %q", waves, tc.waves)
			}
			if diff := cmp.Diff(tc.costs, costsOf(made)); diff != "" {
				t.Errorf("costs (-want +have):\n%s", diff)
			}
			for _, cost := range made.Costs {
				if cost.Message == "" || cost.Remedy == "" {
					t.Errorf("a cost does not say what it is, or what would avoid it: %+v", cost)
				}
			}
		})
	}
}

func TestAPodThatMovesTwiceIsUpdatedOnce(t *testing.T) {
	s := newScene("ab")
	set := s.group("db", "all-but-one", "a", fixture.NetworkVolumes)
	set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	s.Revise(set, "db-2", fixture.At(0))
	s.stateless("web", "bb")
	var effects [][]v1.Effect
	for _, wave := range s.plan(t, v1.PlanOptions{}).Waves {
		var ofWave []v1.Effect
		for _, effect := range wave.Effects {
			ofWave = append(ofWave, effect.Effect)
		}
		effects = append(effects, ofWave)
	}
	want := [][]v1.Effect{{v1.EffectMoves, v1.EffectUpdate, v1.EffectDowntime}, {v1.EffectMoves, v1.EffectDowntime}}
	if diff := cmp.Diff(want, effects); diff != "" {
		t.Errorf("(-want +have):\n%s", diff)
	}
}

func TestDurations(t *testing.T) {
	for name, tc := range map[string]struct {
		readyAfter, restartedAfter time.Duration
		budget                     bool
		guard                      bool
		minReady                   int32
		want                       int64
	}{
		"pods start side by side":           {readyAfter: 90 * time.Second, want: 300 + 90},
		"a budget makes them take turns":    {readyAfter: 90 * time.Second, budget: true, want: 300 + 2*90},
		"so does the guard":                 {readyAfter: 90 * time.Second, guard: true, minReady: 20, want: 300 + 2*(90+20)},
		"minReadySeconds is added":          {readyAfter: 90 * time.Second, minReady: 20, want: 300 + 90 + 20},
		"nor is a restart":                  {readyAfter: 3 * time.Minute, restartedAfter: 160 * time.Second, want: 300 + 20},
		"a late change is not a slow start": {readyAfter: 2 * time.Hour, want: 300 + 60},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene("ab")
			s.group("db", "all-but-one", "aa", fixture.NetworkVolumes).Spec.MinReadySeconds = tc.minReady
			for _, pod := range []*corev1.Pod{s.Pod("db-0"), s.Pod("db-1")} {
				fixture.SetReady(pod, true, fixture.At(tc.readyAfter))
				if tc.restartedAfter > 0 {
					running := &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(fixture.At(tc.restartedAfter))}
					pod.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 1, State: corev1.ContainerState{Running: running}}}
				}
			}
			if tc.budget {
				s.budget("db", "db", 1)
			}
			if tc.guard {
				s.Guard("a")
			}
			made := s.plan(t, v1.PlanOptions{NodeTime: 5 * time.Minute})
			if empty, full := made.Waves[0].Seconds, made.Waves[1].Seconds; empty != 300 || full != tc.want || made.Seconds != 300+tc.want {
				t.Errorf("waves of %d s and %d s, %d s in all; want 300 s and %d s", empty, full, made.Seconds, tc.want)
			}
		})
	}
}

// A pod takes a minute to start, and a slow one five.
func TestAPodWaitsOnlyForWhatHoldsIt(t *testing.T) {
	for name, tc := range map[string]struct {
		build func(*scene)
		slow  []string
		want  time.Duration
	}{
		"the last of a turn has waited as long as the first": {slow: []string{"web-3"}, want: 6 * time.Minute, build: func(s *scene) {
			s.stateless("web", "aaaa")
			s.budget("web", "web", 2)
		}},
		"one budget holds no pod of another": {want: 3 * time.Minute, build: func(s *scene) {
			for _, name := range []string{"api", "web"} {
				s.stateless(name, "aaa")
				s.budget(name, name, 1)
			}
		}},
		"the guard lets a whole domain go, past a pod of another": {slow: []string{"x-0", "x-1"}, want: 6 * time.Minute, build: func(s *scene) {
			for name, nodes := range map[string]string{"x": "aa", "y": "ab", "z": "bb"} {
				s.group(name, "one-domain", nodes, fixture.NetworkVolumes).Annotations[cluster.GroupAnnotation] = "db"
			}
			s.Guard("b")
		}},
		"a pod waits for all of the domain that went before it": {slow: []string{"x-1"}, want: 6 * time.Minute, build: func(s *scene) {
			for name, nodes := range map[string]string{"x": "aa", "y": "ab", "z": "bb"} {
				s.group(name, "one-domain", nodes, fixture.NetworkVolumes).Annotations[cluster.GroupAnnotation] = "db"
			}
			s.Guard("b")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene("ab")
			tc.build(s)
			for _, object := range s.Objects {
				if pod, isPod := object.(*corev1.Pod); isPod {
					fixture.SetReady(pod, true, fixture.At(time.Minute))
				}
			}
			for _, pod := range tc.slow {
				fixture.SetReady(s.Pod(pod), true, fixture.At(5*time.Minute))
			}
			made := s.plan(t, v1.PlanOptions{Selector: corev1.LabelHostname + "=a", NodeTime: time.Hour})
			if took := time.Duration(made.Seconds)*time.Second - time.Hour; took != tc.want {
				t.Errorf("the drain takes %s; want %s", took, tc.want)
			}
		})
	}
}

func TestSelectorChoosesTheNodes(t *testing.T) {
	s := newScene("abc")
	s.Zone("east", "a", "c")
	if waves := wavesOf(s.plan(t, v1.PlanOptions{Selector: corev1.LabelTopologyZone + "=east"})); waves != "a c" {
		t.Errorf("waves %q", waves)
	}
}

func TestWhatCannotBePlanned(t *testing.T) {
	report := newScene("a").evaluate().Report
	for want, options := range map[string]v1.PlanOptions{
		"no node matches": {Selector: "pool=none"}, "not one of labels": {Selector: "a in"},
		"max-parallel": {MaxParallel: -1}, "node-time": {NodeTime: 1000 * time.Hour},
	} {
		if _, err := report.Plan(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want an error with %q", options, err, want)
		}
	}
}

func TestAPlanWithoutNodesIsNotSafe(t *testing.T) {
	s := newScene("")
	s.group("db", "minority", "abc", fixture.NoClaims)
	report := s.evaluate().Report
	made := s.plan(t, v1.PlanOptions{})
	if report.Verdict != v1.Safe || made.Verdict != v1.Unknown || len(made.Waves) > 0 || !strings.Contains(made.Notes[0], "no Node was read") {
		t.Errorf("the report is %s, and its plan: %+v", report.Verdict, made)
	}
}

func TestAPlanSaysThatItWasCutShort(t *testing.T) {
	s := newScene("abcd")
	s.stateless("web", "abcd")
	evaluation := s.evaluate()
	made, err := plan.MakeWithin(t.Context(), 2, evaluation.Disruption, func(*disruption.Harm) v1.Cost { return v1.Cost{} }, v1.PlanOptions{}.WithDefaults())
	if err != nil {
		t.Fatal(err)
	}
	if wavesOf(made) != "a b" || !slices.Equal(made.Unplanned, []string{"c", "d"}) || !strings.Contains(made.Notes[0], "cut short after 2 steps") {
		t.Errorf("waves %q, unplanned %v, notes %q", wavesOf(made), made.Unplanned, made.Notes)
	}
}

func TestAReportKeepsItsLatestPlans(t *testing.T) {
	evaluation := newScene("ab").evaluate()
	cache := plan.NewCache(evaluation.Disruption, func() plan.Words { return nil })
	ask := func(parallel int) *v1.Plan {
		made, err := cache.Plan(t.Context(), v1.PlanOptions{MaxParallel: parallel}.WithDefaults())
		if err != nil {
			t.Fatal(err)
		}
		return made
	}
	often, once := ask(1), ask(2)
	for parallel := 3; parallel < 20; parallel++ {
		ask(parallel)
		if ask(1) != often {
			t.Fatal("a plan that is asked for often was made again")
		}
	}
	if ask(2) == once {
		t.Error("every plan is kept")
	}
}

func TestAPlanStopsWhenItsCallerHasGone(t *testing.T) {
	report := (&scene{Cluster: fixture.New("a", "b")}).evaluate().Report
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := report.Plan(ctx, v1.PlanOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
	if made, err := report.Plan(t.Context(), v1.PlanOptions{}); err != nil || len(made.Waves) != 2 {
		t.Errorf("the next caller gets %+v, %v", made, err)
	}
}
