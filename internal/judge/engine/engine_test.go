package engine_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

// watcher evaluates a changing cluster as an exporter would. Times are in
// minutes after the fixture was made.
type watcher struct {
	*fixture.Cluster
	t      *testing.T
	policy engine.Policy
	inputs engine.Inputs
	memory engine.Memory
}

func newWatcher(t *testing.T) *watcher { return &watcher{Cluster: fixture.New("a", "b", "c"), t: t} }

func minute(m int) time.Time { return fixture.At(time.Duration(m) * time.Minute) }

func (w *watcher) at(m int) *finding.Report {
	w.inputs.Snapshot = w.Snapshot()
	var evaluation engine.Evaluation
	evaluation, w.memory = engine.Evaluate(w.inputs, w.memory, w.policy, engine.At(minute(m)))
	return evaluation.Report
}

// restart keeps only what the state would, by way of its stored form.
func (w *watcher) restart() {
	stored, err := json.Marshal(w.memory.Clocks())
	var clocks engine.Clocks
	if err != nil || json.Unmarshal(stored, &clocks) != nil {
		w.t.Fatalf("the clocks do not survive storage: %v", err)
	}
	w.memory = engine.Memory{}.Recall(clocks)
}

func (w *watcher) expect(m int, reason v1.Reason, state v1.State, since int) *finding.Report {
	w.t.Helper()
	report := w.at(m)
	i := slices.IndexFunc(report.Findings, func(f v1.Finding) bool { return f.Reason == reason })
	if i < 0 {
		w.t.Fatalf("minute %d: no %s among %+v", m, reason, report.Findings)
	}
	if f := report.Findings[i]; f.State != state || !f.Since.Equal(minute(since)) {
		w.t.Fatalf("minute %d: %s is %s since minute %v, want %s since %d", m, reason, f.State, f.Since.Sub(minute(0)).Minutes(), state, since)
	}
	return report
}

func (w *watcher) verdict(m int, want v1.Verdict) *finding.Report {
	w.t.Helper()
	report := w.at(m)
	if report.Verdict != want {
		w.t.Fatalf("minute %d: %s (%s), want %s", m, report.Verdict, report.Summary, want)
	}
	return report
}

func (w *watcher) ready(pod string, ready bool, m int) {
	fixture.SetReady(w.Pod(pod), ready, minute(m))
}

func (w *watcher) cover(kind cluster.Kind, availability cluster.Availability) {
	w.Origin.Coverage[kind] = cluster.KindCoverage{Availability: availability}
}

func TestAFindingIsPendingUntilItsGraceEnds(t *testing.T) {
	w := newWatcher(t)
	w.StatefulSet("db", fixture.LocalVolumes, "a", "b")
	w.verdict(100, v1.Safe)
	// The objects claim that it is old, but Holdpoint saw it appear.
	w.ready("db-1", false, 5)
	if report := w.expect(101, finding.ReplicaUnavailable, v1.Pending, 101); report.Verdict != v1.Settling {
		t.Errorf("a pending blocker gives %s", report.Verdict)
	}
	w.expect(110, finding.ReplicaUnavailable, v1.Pending, 101)
	w.expect(111, finding.ReplicaUnavailable, v1.Firing, 101)
	w.ready("db-1", true, 112)
	w.verdict(112, v1.Safe)
	if w.at(115); len(w.memory.Clocks()) > 0 {
		t.Errorf("clocks outlive their findings: %v", w.memory.Clocks())
	}
}

func TestASlowRolloutNeverFires(t *testing.T) {
	w := newWatcher(t)
	set := w.StatefulSet("db", fixture.LocalVolumes, "a", "b", "c")
	w.at(99)
	w.Revise(set, "new", minute(100))
	now := 100
	for _, pod := range []string{"db-2", "db-1", "db-0"} {
		fixture.Recreate(w.Pod(pod), "new", minute(now))
		for end := now + 25; now < end; now++ {
			w.verdict(now, v1.Settling)
		}
		w.ready(pod, true, now)
	}
	w.verdict(now, v1.Safe)
}

func TestOneReplicaAfterAnotherIsNotOneLongOutage(t *testing.T) {
	w := newWatcher(t)
	w.StatefulSet("db", fixture.LocalVolumes, "a", "b", "c")
	w.at(99)
	for i, pod := range []string{"db-0", "db-1", "db-2"} {
		began := 100 + 8*i
		w.ready(pod, false, began)
		w.expect(began, finding.ReplicaUnavailable, v1.Pending, began)
		w.expect(began+7, finding.ReplicaUnavailable, v1.Pending, began)
		w.ready(pod, true, began+8)
	}
}

func TestWhatIsNotProgress(t *testing.T) {
	for name, churn := range map[string]func(*watcher, int){
		"a flapping peer":       func(w *watcher, m int) { w.ready("db-2", m%2 == 0, m) },
		"a pod recreated":       func(w *watcher, m int) { fixture.Recreate(w.Pod("db-1"), "new", minute(m)) },
		"the exporter restarts": func(w *watcher, m int) { w.ready("db-2", true, m); w.restart() },
		"a flapping old pod":    func(w *watcher, m int) { w.ready("db-0", m%2 == 0, m) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatcher(t)
			w.Revise(w.StatefulSet("db", fixture.LocalVolumes, "a", "b", "c"), "new", minute(1))
			fixture.Recreate(w.Pod("db-2"), "new", minute(1))
			w.ready("db-2", true, 2)
			w.expect(20, finding.RolloutStuck, v1.Firing, 2)
			for m := 21; m < 60; m++ {
				churn(w, m)
				w.expect(m, finding.RolloutStuck, v1.Firing, 2)
			}
		})
	}
}

func TestGoingBackAndForthBetweenRevisionsIsProgressOnlyOnce(t *testing.T) {
	w := newWatcher(t)
	set := w.StatefulSet("db", fixture.LocalVolumes, "a", "b")
	w.at(99)
	for m := 100; m < 111; m++ {
		set.Status.UpdateRevision = []string{"x", "y"}[m%2]
		w.expect(m, finding.RolloutStuck, v1.Pending, min(m, 101))
	}
	w.expect(111, finding.RolloutStuck, v1.Firing, 101)
}

func TestAProbeThatPassesForAMomentDoesNotRestartTheGrace(t *testing.T) {
	w := newWatcher(t)
	w.StatefulSet("db", fixture.LocalVolumes, "a", "b")
	w.at(99)
	for m := 100; m < 120; m++ {
		w.ready("db-1", m%4 == 3, m)
		w.at(m)
	}
	// Its first recovery was progress; the later ones were not.
	w.ready("db-1", false, 120)
	w.expect(120, finding.ReplicaUnavailable, v1.Firing, 103)
}

func TestARolloutDoesNotMendASinglePointOfFailure(t *testing.T) {
	w := newWatcher(t)
	set := w.StatefulSet("db", fixture.LocalVolumes, "a", "a")
	w.expect(60, finding.WorkloadSinglePointOfFailure, v1.Firing, 0)
	w.Revise(set, "new", minute(61))
	fixture.Recreate(w.Pod("db-1"), "new", minute(61))
	w.expect(61, finding.WorkloadSinglePointOfFailure, v1.Firing, 0)
}

func TestACordonHolds(t *testing.T) {
	cordoned := func(t *testing.T) *watcher {
		w := newWatcher(t)
		w.StatefulSet("db", fixture.LocalVolumes, "a", "b")
		w.at(99)
		w.Node("b").Spec.Unschedulable = true
		fixture.Unschedule(w.Pod("db-1"), minute(100))
		w.expect(100, finding.ReplicaUnschedulable, v1.Held, 100)
		return w
	}
	t.Run("for 90 minutes", func(t *testing.T) {
		w := cordoned(t)
		w.verdict(189, v1.Settling)
		w.expect(190, finding.ReplicaUnschedulable, v1.Firing, 100)
	})
	t.Run("and the pod then gets its grace to start", func(t *testing.T) {
		w := cordoned(t)
		w.at(159)
		w.Node("b").Spec.Unschedulable, w.Pod("db-1").Spec.NodeName = false, "b"
		w.expect(160, finding.ReplicaUnavailable, v1.Pending, 160)
	})
	t.Run("but not what was firing before it", func(t *testing.T) {
		w := newWatcher(t)
		w.StatefulSet("db", fixture.LocalVolumes, "a", "b")
		w.ready("db-1", false, 10)
		w.expect(30, finding.ReplicaUnavailable, v1.Firing, 10)
		w.Node("b").Spec.Unschedulable = true
		w.expect(31, finding.ReplicaUnavailable, v1.Firing, 10)
	})
}

func TestAFailedCheckKeepsItsFindingsUnaged(t *testing.T) {
	w := newWatcher(t)
	w.StatefulSet("db", fixture.LocalVolumes, "a", "b")
	w.ready("db-1", false, 95)
	w.expect(100, finding.ReplicaUnavailable, v1.Pending, 95)

	objects := w.Objects
	w.Objects = nil
	w.cover(cluster.KindPod, cluster.Stale)
	report := w.expect(200, finding.ReplicaUnavailable, v1.Pending, 95)
	if report.Verdict != v1.Unknown || !report.Findings[0].Stale || len(report.Measurements.Spread) > 0 {
		t.Errorf("while blind: %+v", report)
	}

	w.Objects = objects
	w.ready("db-1", false, 200)
	w.cover(cluster.KindPod, cluster.Synced)
	if w.expect(201, finding.ReplicaUnavailable, v1.Firing, 95).Findings[0].Stale {
		t.Error("still stale after recovery")
	}
}

func TestCoverageDecidesStatus(t *testing.T) {
	for _, tc := range []struct {
		kind         cluster.Kind
		availability cluster.Availability
		check        string
		status       v1.Status
		verdict      v1.Verdict
	}{
		{cluster.KindNode, cluster.Forbidden, finding.CheckSpread, v1.Failed, v1.Unknown},
		{cluster.KindNode, cluster.Forbidden, finding.CheckRollout, v1.Partial, v1.Unknown},
		{cluster.KindPod, cluster.Unsynced, finding.CheckRollout, v1.Failed, v1.Unknown},
		{cluster.KindNode, cluster.NotProvided, finding.CheckSpread, v1.Partial, v1.Safe},
		{cluster.KindControllerRevision, cluster.Forbidden, finding.CheckRollout, v1.Partial, v1.Safe},
		{cluster.KindInfrastructure, cluster.NotProvided, finding.CheckSpread, v1.OK, v1.Safe},
		{pravega.Kind, cluster.NotInstalled, finding.CheckZnode, v1.Absent, v1.Safe},
		{pravega.Kind, cluster.Forbidden, finding.CheckZnode, v1.Failed, v1.Unknown},
	} {
		t.Run(string(tc.kind)+" "+string(tc.availability), func(t *testing.T) {
			w := newWatcher(t)
			w.StatefulSet("db", fixture.LocalVolumes, "a", "b")
			w.cover(tc.kind, tc.availability)
			checks := w.verdict(60, tc.verdict).Checks
			got := checks[slices.IndexFunc(checks, func(c v1.CheckStatus) bool { return c.Name == tc.check })]
			explained := strings.Contains(got.Note, strings.ToLower(tc.kind.Name()))
			if got.Status != tc.status || explained != (tc.status == v1.Failed || tc.status == v1.Partial) {
				t.Errorf("got %+v, want %s", got, tc.status)
			}
		})
	}
}

func TestPolicy(t *testing.T) {
	gating := func(text string) engine.Policy { return engine.Policy{Gating: gateOn(t, text)} }
	waive := func(waiver v1.Waiver) engine.Policy { return engine.Policy{Waivers: []v1.Waiver{waiver}} }
	spof := func(p engine.ReasonPolicy) map[v1.Reason]engine.ReasonPolicy {
		return map[v1.Reason]engine.ReasonPolicy{finding.WorkloadSinglePointOfFailure: p}
	}
	for name, tc := range map[string]struct {
		policy engine.Policy
		want   v1.Verdict
	}{
		"defaults":                       {engine.Policy{}, v1.Blocked},
		"a longer grace":                 {engine.Policy{Reasons: spof(engine.ReasonPolicy{Grace: new(2 * time.Hour)})}, v1.Settling},
		"--grace over the configuration": {engine.Policy{Grace: new(time.Second), Reasons: spof(engine.ReasonPolicy{Grace: new(2 * time.Hour)})}, v1.Blocked},
		"a lower severity":               {engine.Policy{Reasons: spof(engine.ReasonPolicy{Severity: v1.Warning})}, v1.Safe},
		"the check disabled":             {engine.Policy{Disabled: []string{finding.CheckSpread}}, v1.Safe},
		"a gate on the namespace":        {gating("da*"), v1.Blocked},
		"a gate elsewhere":               {gating("prod-*"), v1.Safe},
		"a gate on all but it":           {gating("*,!data"), v1.Safe},
		"a gate on all but another":      {gating("!prod"), v1.Blocked},
		"a waiver of the workload":       {waive(v1.Waiver{Namespace: "data", Workload: "db"}), v1.Safe},
		"a waiver of another workload":   {waive(v1.Waiver{Namespace: "data", Workload: "d"}), v1.Blocked},
		"a waiver of another reason":     {waive(v1.Waiver{Reason: finding.SingleZone}), v1.Blocked},
		"a waiver that has just expired": {waive(v1.Waiver{Namespace: "data", Expires: minute(60)}), v1.Blocked},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatcher(t)
			w.StatefulSet("db", fixture.LocalVolumes, "a", "a")
			w.OwnedPod("web", fixture.Owner("apps/v1", "ReplicaSet", "web"), fixture.NoClaims, "b").Namespace = "prod-web"
			w.policy = tc.policy
			w.verdict(60, tc.want)
		})
	}
	for _, text := range []string{"a,,b", "[", "Prod", "a b", "!"} {
		if _, err := engine.ParseNamespaceFilter(text); err == nil {
			t.Errorf("%q was taken for a namespace filter", text)
		}
	}
}

func TestOnlyAWaiverOfEverythingCoversAFailedCheck(t *testing.T) {
	w := newWatcher(t)
	w.StatefulSet("db", fixture.LocalVolumes, "a", "b")
	w.cover(cluster.KindPod, cluster.Forbidden)
	w.inputs.Waivers = []v1.Waiver{{Namespace: fixture.Namespace}}
	w.verdict(60, v1.Unknown)
	w.inputs.Waivers = []v1.Waiver{{}}
	w.verdict(60, v1.Safe)
}

func TestAnEmptyInputIsUnknownAndAMoveBlocks(t *testing.T) {
	w := newWatcher(t)
	w.verdict(60, v1.Unknown)
	w.StatefulSet("db", fixture.LocalVolumes, "a", "b")
	w.inputs.Moves = []v1.Move{{Pod: "db-1", Started: minute(59)}}
	w.verdict(60, v1.Blocked)
	w.inputs.Moves[0].Ended = minute(60)
	w.verdict(60, v1.Safe)
}

func TestADumpWithoutATimeIsOlderThanItLooks(t *testing.T) {
	c := fixture.New("a", "b")
	c.StatefulSet("db", fixture.LocalVolumes, "a", "a")
	verdict := func() v1.Verdict {
		evaluation, _ := engine.Evaluate(engine.Inputs{Snapshot: c.Snapshot()}, engine.Memory{}, engine.Policy{},
			engine.Moment{Now: minute(0), Source: v1.TimeFromEvidence})
		return evaluation.Report.Verdict
	}
	if got := verdict(); got != v1.Blocked {
		t.Errorf("with every pod Ready: %s", got)
	}
	fixture.SetReady(c.Pod("db-1"), false, minute(0))
	if got := verdict(); got != v1.Settling {
		t.Errorf("with a pod starting: %s", got)
	}
}

func TestTheReportDoesNotDependOnListOrder(t *testing.T) {
	w := newWatcher(t)
	w.StatefulSet("crowded", fixture.LocalVolumes, "a", "a", "b", "b")
	w.Revise(w.StatefulSet("rolling", fixture.NetworkVolumes, "a", "b", "c"), "new", minute(1))
	w.EachPodSpec(w.StatefulSet("apart", fixture.LocalVolumes, "c", "c"), func(spec *corev1.PodSpec) {
		spec.Affinity = fixture.Apart("apart", corev1.LabelHostname)
	})
	fixture.Unschedule(w.Pod("apart-1"), minute(2))
	want := w.verdict(60, v1.Blocked)
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		random.Shuffle(len(w.Objects), func(i, j int) { w.Objects[i], w.Objects[j] = w.Objects[j], w.Objects[i] })
		w.memory = engine.Memory{}
		if diff := cmp.Diff(want, w.at(60), cmpopts.IgnoreFields(finding.Report{}, "Rehearse", "Planner")); diff != "" {
			t.Fatalf("(-first +shuffled):\n%s", diff)
		}
	}
}
