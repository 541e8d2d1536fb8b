package engine_test

import (
	"slices"
	"strings"
	"testing"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

func (w *watcher) atWith(m int, checks ...collectors.Collector) *finding.Report {
	var evaluation engine.Evaluation
	evaluation, w.memory = engine.EvaluateWith(checks, engine.Inputs{Snapshot: w.Snapshot()}, w.memory, w.policy, engine.At(minute(m)))
	return evaluation.Report
}

func TestAPanicFailsOnlyItsCheck(t *testing.T) {
	w := newWatcher(t)
	w.StatefulSet("db", fixture.LocalVolumes, "a", "a")
	w.verdict(60, v1.Blocked)
	w.ready("db-1", false, 61)

	checks := collectors.All()
	spread := slices.IndexFunc(checks, func(c collectors.Collector) bool { return c.Name == finding.CheckSpread })
	checks[spread].Collect = func(in *collectors.Input) finding.Result {
		return finding.Result{Note: in.Workloads[0].Pods[2].Name}
	}
	report := w.atWith(61, checks...)
	for i, check := range report.Checks {
		if (check.Status == v1.Failed) != (i == spread) {
			t.Errorf("got %+v", check)
		}
	}
	if note := report.Checks[spread].Note; !strings.Contains(note, "collect_test.go:") || !strings.Contains(note, "index out of range") {
		t.Errorf("the note does not say what happened and where: %s", note)
	}
	if f := report.Findings; len(f) != 2 || !f[0].Stale || f[1].Reason != finding.ReplicaUnavailable {
		t.Errorf("want the failed check's last finding, and another check's new one: %+v", f)
	}
}

func TestEachNodeIsAnsweredByTheObservationsThatBearOnIt(t *testing.T) {
	db := v1.Workload{Namespace: fixture.Namespace, Kind: "StatefulSet", Name: "db"}
	hangs := collectors.Collector{Name: finding.CheckDrain, Collect: func(*collectors.Input) finding.Result {
		return finding.Result{Observations: []finding.Observation{
			{Workload: db, Reason: finding.DrainBlocked, Nodes: []string{"advice"}, Message: "advice", Advisory: true},
			{Workload: db, Reason: finding.DrainBlocked, Nodes: []string{"deliberate"}, Message: "deliberate", Hold: v1.HeldOnPurpose},
			{Workload: db, Reason: finding.DrainBlocked, Nodes: []string{"cordon"}, Message: "cordon", Hold: v1.HeldByCordon},
			{Workload: db, Reason: finding.DrainBlocked, Nodes: []string{"plain"}, Message: "plain"},
		}}
	}}
	for severity, refused := range map[v1.Severity][]string{
		"":         {"cordon", "plain"},
		v1.Blocker: {"advice", "cordon", "plain"},
		v1.Warning: nil,
	} {
		w := &watcher{Cluster: fixture.New("advice", "cordon", "deliberate", "plain"), t: t}
		w.StatefulSet("db", fixture.NetworkVolumes, "plain")
		w.policy.Reasons = map[v1.Reason]engine.ReasonPolicy{finding.DrainBlocked: {Severity: severity}}
		report := w.atWith(60, hangs)
		if f := report.Findings; len(f) != 1 || f[0].Message != "plain" || f[0].State != v1.Firing {
			t.Errorf("with severity %q, the gravest does not speak for all: %+v", severity, f)
		}
		for _, node := range report.KnownNodes {
			answer := forNode(t, report, node)
			if (answer.Verdict == v1.Blocked) != slices.Contains(refused, node) || len(answer.Findings) != 1 || answer.Findings[0].Message != node {
				t.Errorf("with severity %q, node %s is %s for %+v", severity, node, answer.Verdict, answer.Findings)
			}
		}
	}
}

func TestAnotherRuleGetsAClockOfItsOwnOnce(t *testing.T) {
	w := newWatcher(t)
	w.StatefulSet("db", fixture.NetworkVolumes, "a")
	for _, step := range []struct {
		minute int
		rules  string
		since  int
	}{{60, "x", 0}, {61, "x y", 0}, {62, "z", 62}, {63, "x", 62}, {64, "z", 62}} {
		report := w.atWith(step.minute, collectors.Collector{Name: finding.CheckZnode, Collect: func(*collectors.Input) finding.Result {
			return finding.Result{Observations: []finding.Observation{{
				Workload: v1.Workload{Namespace: fixture.Namespace, Kind: "StatefulSet", Name: "db"},
				Reason:   finding.ZnodeStatusMismatch, Rules: strings.Fields(step.rules),
			}}}
		}})
		if got := report.Findings[0].Since; !got.Equal(minute(step.since)) {
			t.Errorf("minute %d: since %s, want minute %d", step.minute, got, step.since)
		}
	}
}
