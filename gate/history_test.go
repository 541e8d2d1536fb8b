package gate

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

var historySeeds = flag.Uint64("seeds", 50, "how many random histories to try for each fault")

// site drives the engine and the latch together over a cluster that changes, as
// the Loop does. Its workload is called db.
type site struct {
	*fixture.Cluster
	t       *testing.T
	now     time.Time
	policy  engine.Policy
	options Options
	memory  engine.Memory
	latch   latch
	report  *finding.Report

	// homes is where each pod runs when all is well, and spare is a node without any.
	pods  []*corev1.Pod
	homes []string
	spare *corev1.Node
	// mend removes the fault that the site was built with.
	mend func()
}

func newSite(t *testing.T) *site {
	client := kubernetes.NewForConfigOrDie(&rest.Config{Host: "127.0.0.1:1"})
	store := state.NewStore(client.CoreV1(), types.NamespacedName{Namespace: "ops", Name: "hp"})
	s := &site{Cluster: fixture.New("a", "b", "c"), t: t, now: fixture.At(time.Hour)}
	s.options = Options{ClearAfter: clearAfter, State: &state.Mirror{Store: store}}
	s.spare = s.Node("c")
	// A bystander keeps the cluster from being empty, which would be unknown.
	s.OwnedPod("dns", fixture.Owner("apps/v1", "ReplicaSet", "dns"), fixture.NoClaims, "a")
	return s
}

func (s *site) statefulSet(storage fixture.Storage, homes ...string) *appsv1.StatefulSet {
	set := s.StatefulSet("db", storage, homes...)
	for i := range homes {
		s.pods = append(s.pods, s.Pod(fmt.Sprint("db-", i)))
	}
	s.homes = homes
	s.mend = func() {
		// The replica gets a new volume, so nothing ties it to its old node.
		s.homes[1], fixture.Get[*corev1.PersistentVolume](s.Cluster, "pv-db-1").Spec.NodeAffinity = "c", nil
	}
	return set
}

func (s *site) budget(maxUnavailable int32) *policyv1.PodDisruptionBudget {
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: fixture.Namespace, Name: "db", CreationTimestamp: metav1.NewTime(fixture.At(0))},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:       &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}},
			MaxUnavailable: new(intstr.FromInt32(maxUnavailable)),
		},
	}
	s.Add(budget)
	return budget
}

func (s *site) closedBudget() {
	budget := s.budget(0)
	budget.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
	s.mend = func() { s.Remove(budget) }
}

// faults build each kind of lasting blocker that circumstance can hide.
func faults() map[string]func(*site) {
	together := func(storage fixture.Storage) func(*site) {
		return func(s *site) {
			s.statefulSet(storage, "a", "a")
			s.Node("b").Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
		}
	}
	return map[string]func(*site){
		"together on local volumes": together(fixture.LocalVolumes),
		"together on network volumes": func(s *site) {
			together(fixture.NetworkVolumes)(s)
			// On two nodes the upgrade would put them together again, unless they take turns.
			move := s.mend
			s.mend = func() {
				move()
				s.budget(1).Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
			}
		},
		"together in a small cluster": func(s *site) {
			s.statefulSet(fixture.LocalVolumes, "a", "a")
			s.Remove(s.Node("b"))
		},
		"a majority on one node": func(s *site) {
			s.statefulSet(fixture.LocalVolumes, "a", "a", "b")
			for _, pod := range s.pods {
				pod.Labels["app.kubernetes.io/name"] = "etcd"
			}
		},
		"a lone replica under a closed budget": func(s *site) {
			s.statefulSet(fixture.NetworkVolumes, "a")
			s.closedBudget()
		},
		"a stateless pod under a closed budget": func(s *site) {
			pod := s.OwnedPod("db-0", fixture.Owner("apps/v1", "ReplicaSet", "db"), fixture.NoClaims, "a")
			pod.Labels["app"] = "db"
			s.pods, s.homes = []*corev1.Pod{pod}, []string{"a"}
			s.closedBudget()
		},
	}
}

func (s *site) keep(object fixture.Object) {
	if !slices.Contains(s.Objects, object) {
		s.Add(object)
	}
}

func (s *site) start(i int) {
	pod := s.pods[i]
	s.keep(pod)
	pod.Spec.NodeName, pod.DeletionTimestamp = s.homes[i], nil
	fixture.SetReady(pod, true, s.now)
}

func (s *site) unschedule(i int) {
	s.keep(s.pods[i])
	s.pods[i].DeletionTimestamp = nil
	fixture.Unschedule(s.pods[i], s.now)
}

func (s *site) eachPod(change func(int)) {
	for i := range s.pods {
		change(i)
	}
}

// restart keeps only what the state would, by way of its stored form. The clocks
// are written lazily, and so may be lost.
func (s *site) restart(withClocks bool) {
	s.t.Helper()
	gate, err := json.Marshal(s.latch)
	if err != nil {
		s.t.Fatal(err)
	}
	contents := state.Contents{state.GateKey: string(gate)}
	if withClocks {
		contents[state.ClocksKey], err = state.EncodeClocks(s.memory.Clocks())
		if err != nil {
			s.t.Fatal(err)
		}
	}
	var stored latch
	var clocks engine.Clocks
	if state.Decode(contents, state.GateKey, &stored) != nil || state.Decode(contents, state.ClocksKey, &clocks) != nil {
		s.t.Fatalf("the state does not open: %v", contents)
	}
	s.latch, s.memory = latch{}.recall(stored, stored.Closed), engine.Memory{}.Recall(clocks)
}

// after lets time pass, evaluates, and returns the gate.
func (s *site) after(d time.Duration) *v1.Gate {
	s.now = s.now.Add(d)
	evaluation, memory := engine.Evaluate(engine.Inputs{Snapshot: s.Snapshot()}, s.memory, s.policy, engine.At(s.now))
	s.report, s.memory = evaluation.Report, memory
	s.latch = s.latch.next(s.report, clearAfter, s.now)
	return s.options.position(s.latch, s.report, nil)
}

// expectFor evaluates once a minute.
func (s *site) expectFor(minutes int, want v1.Upgradeable) (gate *v1.Gate) {
	s.t.Helper()
	for range minutes {
		gate = s.after(time.Minute)
		if gate.Upgradeable != want {
			s.t.Fatalf("at %s: %+v, want %s", s.now.Format(time.TimeOnly), gate, want)
		}
	}
	return gate
}

// expectReopening allows for the wait and no more.
func (s *site) expectReopening() {
	s.t.Helper()
	s.after(time.Minute)
	s.after(clearAfter - time.Minute)
	s.expectFor(1, v1.GateOpen)
}

// refusedNodes is how these tests ask which nodes may not be drained.
func (s *site) refusedNodes() []string {
	s.t.Helper()
	var refused []string
	for _, node := range s.report.KnownNodes {
		answer, err := s.report.ForNode(node)
		if err != nil {
			s.t.Fatal(err)
		}
		if !answer.Upgradeable() {
			refused = append(refused, node)
		}
	}
	return refused
}

// paste adds the waivers that a message prints.
func (s *site) paste(message string) {
	s.t.Helper()
	commands := regexp.MustCompile(`holdpoint waive (\S+)(?: --reason (\w+))? --for 4h --why REASON( --gate-only)?`).FindAllStringSubmatch(message, -1)
	if commands == nil {
		s.t.Fatalf("no waiver in %q", message)
	}
	for _, command := range commands {
		waiver := v1.Waiver{Reason: v1.Reason(command[2]), GateOnly: command[3] != ""}
		if command[1] != "--all" {
			waiver.Namespace, waiver.Workload, _ = strings.Cut(command[1], "/")
		}
		s.policy.Waivers = append(s.policy.Waivers, waiver)
	}
}

func TestAnOutageHoldsTheGateForNinetyMinutes(t *testing.T) {
	for name, build := range faults() {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			build(s)
			s.expectFor(1, v1.GateClosed)
			s.eachPod(s.unschedule)
			s.expectFor(45, v1.GateClosed)
			s.restart(true)
			s.expectFor(45, v1.GateClosed)
			s.expectReopening()
			s.expectFor(5, v1.GateOpen)
		})
	}
}

func TestShrinkingToOneNodeHoldsTheGateForNinetyMinutes(t *testing.T) {
	s := newSite(t)
	faults()["together in a small cluster"](s)
	s.expectFor(1, v1.GateClosed)
	s.Remove(s.spare)
	s.expectFor(80, v1.GateClosed)
	// The finding comes back, and the 90 minutes start again.
	s.Add(s.spare)
	s.expectFor(5, v1.GateClosed)
	s.Remove(s.spare)
	s.expectFor(45, v1.GateClosed)
	s.restart(false)
	if message := s.expectFor(45, v1.GateClosed).Message; !strings.Contains(message, "remain until 2026-05-15T13:57:00Z") {
		t.Errorf("the message does not say when it ends: %s", message)
	}
	s.expectReopening()
}

func TestHavingNoSpareNodeExcusesNothing(t *testing.T) {
	for _, name := range []string{"together on local volumes", "a majority on one node"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			faults()[name](s)
			s.Remove(s.spare)
			s.expectFor(180, v1.GateClosed)
		})
	}
}

func TestWhatIsDoneOnPurposeReopensTheGate(t *testing.T) {
	for name, act := range map[string]func(*site, *appsv1.StatefulSet){
		"scaled to zero": func(s *site, set *appsv1.StatefulSet) {
			set.Spec.Replicas = new(int32(0))
			s.eachPod(func(i int) { s.Remove(s.pods[i]) })
		},
		"deleted": func(s *site, set *appsv1.StatefulSet) {
			s.Remove(set)
			s.eachPod(func(i int) { s.Remove(s.pods[i]) })
		},
		"scaled to one": func(s *site, set *appsv1.StatefulSet) {
			set.Spec.Replicas = new(int32(1))
			s.Remove(s.pods[1])
		},
		"the check turned off": func(s *site, _ *appsv1.StatefulSet) { s.policy.Disabled = []string{finding.CheckSpread} },
		"made a warning": func(s *site, _ *appsv1.StatefulSet) {
			s.policy.Reasons = map[v1.Reason]engine.ReasonPolicy{finding.WorkloadSinglePointOfFailure: {Severity: v1.Warning}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			set := s.statefulSet(fixture.LocalVolumes, "a", "a")
			s.expectFor(1, v1.GateClosed)
			s.Remove(s.Node("b"))
			s.Remove(s.spare)
			s.expectFor(5, v1.GateClosed)
			act(s, set)
			s.expectReopening()
		})
	}
}

// history is a site with what really happened to it, by which the gate is judged.
type history struct {
	*site
	random *rand.Rand
	// lastPlain is when the fault was last there for all to see.
	lastPlain time.Time
	// outOfTime is true once the fault has been hidden for 90 minutes on end.
	outOfTime bool
	events    []string
}

func (h *history) disturb() {
	i := h.random.IntN(len(h.pods))
	// Only a StatefulSet is known to want a pod when it has none.
	remove := h.unschedule
	if h.pods[0].OwnerReferences[0].Kind == "StatefulSet" {
		remove = func(i int) { h.Remove(h.pods[i]) }
	}
	cover := func(kind cluster.Kind, availability cluster.Availability) {
		h.Origin.Coverage[kind] = cluster.KindCoverage{Availability: availability}
	}
	events := []struct {
		name string
		do   func()
	}{
		{"all pods go Pending", func() { h.eachPod(h.unschedule) }},
		{"all pods go", func() { h.eachPod(remove) }},
		{"all pods start", func() { h.eachPod(h.start) }},
		{"a pod goes Pending", func() { h.unschedule(i) }},
		{"a pod goes", func() { remove(i) }},
		{"a pod terminates", func() { fixture.Terminate(h.pods[i], h.now, time.Minute) }},
		{"a pod turns unready", func() { h.start(i); fixture.SetReady(h.pods[i], false, h.now) }},
		{"a pod starts", func() { h.start(i) }},
		{"node a is cordoned or uncordoned", func() { h.Node("a").Spec.Unschedulable = !h.Node("a").Spec.Unschedulable }},
		{"the spare node goes", func() { h.Remove(h.spare) }},
		{"the spare node returns", func() { h.keep(h.spare) }},
		{"Holdpoint restarts", func() { h.restart(true) }},
		{"Holdpoint restarts without its clocks", func() { h.restart(false) }},
		{"nodes cannot be read", func() { cover(cluster.KindNode, cluster.Stale) }},
		{"nodes can be read", func() { cover(cluster.KindNode, cluster.Synced) }},
		{"nodes can still be read", func() { cover(cluster.KindNode, cluster.Synced) }},
		{"replicas that are down are waived", func() {
			h.policy.Waivers = []v1.Waiver{
				{Reason: finding.ReplicaUnavailable}, {Reason: finding.ReplicaUnschedulable}, {Reason: finding.TerminationStuck},
			}
		}},
	}
	event := events[h.random.IntN(len(events))]
	event.do()
	h.events = append(h.events, h.now.Format(time.TimeOnly)+" "+event.name)
}

// plain reports whether nothing hides the fault.
func (h *history) plain() bool {
	for _, pod := range h.pods {
		ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
		if !ready || pod.DeletionTimestamp != nil || !slices.Contains(h.Objects, fixture.Object(pod)) {
			return false
		}
	}
	return slices.Contains(h.Objects, fixture.Object(h.spare)) && h.Origin.Coverage.Has(cluster.KindNode)
}

// play returns why the gate opened in the end.
func (h *history) play() string {
	h.expectFor(1, v1.GateClosed)
	h.lastPlain = h.now
	for range 25 {
		h.disturb()
		for range 1 + h.random.IntN(3) {
			gate := h.after([]time.Duration{time.Second, time.Minute, 3 * time.Minute, 11 * time.Minute}[h.random.IntN(4)])
			h.outOfTime = h.outOfTime || h.now.Sub(h.lastPlain) >= 90*time.Minute
			if h.plain() {
				h.lastPlain = h.now
			}
			if gate.Upgradeable == v1.GateClosed {
				continue
			}
			if !h.outOfTime {
				h.t.Fatalf("at %s the gate is %+v, though the fault was plain at %s:\n%s",
					h.now.Format(time.TimeOnly), gate, h.lastPlain.Format(time.TimeOnly), strings.Join(h.events, "\n"))
			}
			return "out of time"
		}
	}

	h.Origin.Coverage[cluster.KindNode] = cluster.KindCoverage{Availability: cluster.Synced}
	if h.random.IntN(2) == 0 {
		gate := h.after(0)
		if gate.Upgradeable != v1.GateClosed && h.outOfTime {
			return "out of time"
		}
		refused := h.refusedNodes()
		h.paste(gate.Message)
		if opened := h.after(0); opened.Upgradeable != v1.GateOpen || !slices.Equal(refused, h.refusedNodes()) {
			h.t.Fatalf("after pasting from %q the gate is %+v, and %v are refused where %v were", gate.Message, opened, h.refusedNodes(), refused)
		}
		return "waived"
	}
	h.mend()
	h.keep(h.spare)
	h.Node("a").Spec.Unschedulable = false
	h.eachPod(h.start)
	h.expectReopening()
	return "mended"
}

func TestTheGateOpensOnlyWhenItsCauseIsMendedWaivedOrOutOfTime(t *testing.T) {
	for name, build := range faults() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			endings := map[string]int{}
			for seed := range *historySeeds {
				h := &history{site: newSite(t), random: rand.New(rand.NewPCG(seed, 12)), events: []string{fmt.Sprint("seed ", seed)}}
				build(h.site)
				endings[h.play()]++
			}
			t.Log(endings)
			if len(endings) < 3 {
				t.Errorf("the histories ended only in %v, so the test proves little", endings)
			}
		})
	}
}
