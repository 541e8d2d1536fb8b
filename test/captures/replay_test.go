package captures_test

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/test/captures"
)

type change struct {
	At     time.Time `json:"t"`
	Object object    `json:"object"`
}

// timeline returns a capture's changes, with every time from the first change
// on stretched by a factor.
func timeline(t *testing.T, name string, factor int) []change {
	t.Helper()
	text, err := captures.Get(name).Timeline()
	if err != nil {
		t.Fatal(err)
	}
	var start time.Time
	text = regexp.MustCompile(`2026-12-25T[0-9:.]+Z`).ReplaceAllFunc(text, func(match []byte) []byte {
		at, err := time.Parse(time.RFC3339, string(match))
		if start.IsZero() {
			start = at
		}
		if err != nil || at.Before(start) {
			return match
		}
		return []byte(stamp(start.Add(at.Sub(start) * time.Duration(factor))))
	})
	var changes []change
	for line := range bytes.Lines(text) {
		var c change
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		changes = append(changes, c)
	}
	return changes
}

// exporter evaluates a dump again and again, as serve does.
type exporter struct {
	*dump
	memory  engine.Memory
	current *cluster.Snapshot
}

// replayOf returns an exporter that looks at a capture as it was before its
// timeline, as far as the timeline tells.
func replayOf(t *testing.T, name string, changes []change) *exporter {
	e := &exporter{dump: load(t, name)}
	e.policy.OneShot, e.now = false, changes[0].At.Add(-time.Hour)
	e.remove("ControllerRevision")
	seen := map[string]bool{}
	for _, c := range changes {
		if name := nameOf(c.Object); !seen[name] {
			seen[name] = true
			e.apply(c.Object)
		}
	}
	e.now = changes[0].At
	return e
}

// apply replaces an object. For a StatefulSet, of which these captures have one
// pod each, it makes the pod what the status says.
func (e *exporter) apply(o object) {
	e.current = nil
	e.objects[slices.IndexFunc(e.objects, func(old object) bool { return old["kind"] == o["kind"] && nameOf(old) == nameOf(o) })] = slim(o)
	if o["kind"] != "StatefulSet" {
		return
	}
	defer e.tallyBudget()
	status, pod := o["status"].(object), nameOf(o)+"-0"
	revision := status["currentRevision"]
	if status["updatedReplicas"] != nil {
		revision = status["updateRevision"]
	}
	meta := metadata(e.one("Pod/" + pod))
	if labels := meta["labels"].(object); labels["controller-revision-hash"] != revision {
		labels["controller-revision-hash"] = revision
		delete(meta, "deletionTimestamp")
		e.starting(pod, 0)
	}
	switch {
	case status["readyReplicas"] != nil && !e.isReady(pod):
		e.ready(pod, "True", e.now)
	case status["readyReplicas"] == nil && e.isReady(pod):
		e.ready(pod, "False", e.now)
		meta["deletionTimestamp"] = stamp(e.now)
	}
}

// tallyBudget does the work of the disruption controller.
func (e *exporter) tallyBudget() {
	healthy := len(slices.DeleteFunc(e.all("Pod"), func(pod object) bool { return !e.isReady(nameOf(pod)) }))
	status := e.one("PodDisruptionBudget")["status"].(object)
	status["currentHealthy"], status["disruptionsAllowed"] = healthy, max(0, healthy-int(status["desiredHealthy"].(float64)))
}

func (e *exporter) isReady(pod string) bool {
	return slices.ContainsFunc(e.one("Pod/" + pod)["status"].(object)["conditions"].([]any), func(c any) bool {
		return c.(object)["type"] == "Ready" && c.(object)["status"] == "True"
	})
}

func (e *exporter) evaluate() *finding.Report {
	if e.current == nil {
		e.current = e.snapshot()
	}
	var evaluation engine.Evaluation
	evaluation, e.memory = engine.Evaluate(engine.Inputs{Snapshot: e.current}, e.memory, e.policy, engine.At(e.now))
	return evaluation.Report
}

// edit changes the dump between evaluations.
func (e *exporter) edit(change func()) {
	change()
	e.current = nil
}

// restart keeps only what would have been stored.
func (e *exporter) restart() {
	stored, err := json.Marshal(e.memory.Clocks())
	if err != nil {
		e.t.Fatal(err)
	}
	var clocks engine.Clocks
	if err := json.Unmarshal(stored, &clocks); err != nil {
		e.t.Fatal(err)
	}
	e.memory = engine.Memory{}.Recall(clocks)
}

// wait evaluates every half minute up to a time.
func (e *exporter) wait(until time.Time, check func(*finding.Report)) {
	for e.now.Before(until) {
		e.now = cluster.Earliest(e.now.Add(30*time.Second), until)
		check(e.evaluate())
	}
}

func stateOf(report *finding.Report, reason v1.Reason) v1.State {
	for _, f := range report.Findings {
		if f.Reason == reason {
			return f.State
		}
	}
	return ""
}

func TestTheLoopDoesNotResetTheClock(t *testing.T) {
	t.Parallel()
	// Five times slower, the loop outlasts the grace.
	changes := timeline(t, "casskop-stuck", 5)
	e := replayOf(t, "casskop-stuck", changes)
	var lastProgress time.Time
	check := func(report *finding.Report) {
		if lastProgress.IsZero() {
			return
		}
		if actions := report.Measurements.Actions; len(actions) != 1 || actions[0].Rack != "dc1-rack1" || !actions[0].Since.Equal(lastProgress) {
			t.Fatalf("at %s the actions are %+v, want one on dc1-rack1 since %s", e.now, actions, lastProgress)
		}
		want := v1.Pending
		if e.now.Sub(lastProgress) >= 10*time.Minute {
			want = v1.Firing
		}
		if got := stateOf(report, finding.ActionStuck); got != want {
			t.Fatalf("%s after the last progress ActionStuck is %q, want %s", e.now.Sub(lastProgress), got, want)
		}
	}

	startTimes := map[any]bool{}
	for i, c := range changes {
		e.wait(c.At, check)
		e.apply(c.Object)
		status := c.Object["status"].(object)
		switch {
		case status["updatedReplicas"] != nil && status["readyReplicas"] != nil && status["observedGeneration"] == 2.0:
			lastProgress = e.now
		case !lastProgress.IsZero():
			startTimes[status["cassandraRackStatus"].(object)["dc1-rack1"].(object)["cassandraLastAction"].(object)["startTime"]] = true
			// The probe flaps, soon enough after the pod's start to pass for its first.
			e.ready("rack1", []string{"True", "False"}[i%2], e.now)
			if i%5 == 0 {
				e.restart()
			}
		}
		check(e.evaluate())
	}
	if len(startTimes) < 8 || e.now.Sub(lastProgress) < 15*time.Minute {
		t.Errorf("the replay saw %d start times in %s; it does not show the loop", len(startTimes), e.now.Sub(lastProgress))
	}
}

func TestASlowRolloutNeverFires(t *testing.T) {
	t.Parallel()
	// The operators took 21 and 40 seconds a pod.
	for name, factor := range map[string]int{"casskop-rolling": 23, "cassop-rolling": 12} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			changes := timeline(t, name, factor)
			e := replayOf(t, name, changes)
			if name == "casskop-rolling" {
				// Its first line is the edit itself.
				e.set("CR", "spec cassandraImage", "cassandra:3.11.10")
			}
			var settling time.Duration
			last := e.now
			check := func(report *finding.Report) {
				if slices.ContainsFunc(report.Findings, func(f v1.Finding) bool { return f.State == v1.Firing }) {
					t.Fatalf("at %s:\n%s", e.now, transcript(report, report.Findings))
				}
				if report.Verdict == v1.Settling {
					settling += e.now.Sub(last)
				}
				last = e.now
			}
			check(e.evaluate())
			for _, c := range changes {
				e.wait(c.At, check)
				e.apply(c.Object)
				check(e.evaluate())
			}
			if report := e.evaluate(); len(report.Findings) > 0 || settling < 3*8*time.Minute-30*time.Second {
				t.Errorf("the rollout took %s and ended with:\n%s", settling, transcript(report, report.Findings))
			}
		})
	}
}

func TestOnlyRealStepsRestartTheClock(t *testing.T) {
	t.Parallel()
	// after lets time pass unseen, makes an edit, and checks the finding.
	after := func(e *exporter, elapsed time.Duration, edit func(), reason v1.Reason, want v1.State) {
		e.t.Helper()
		e.later(elapsed)
		e.edit(edit)
		if report := e.evaluate(); stateOf(report, reason) != want {
			e.t.Fatalf("%s is %q, want %q:\n%s", reason, stateOf(report, reason), want, transcript(report, report.Findings))
		}
	}
	nothing := func() {}

	t.Run("a pod operation advances by podsOK", func(t *testing.T) {
		e := &exporter{dump: load(t, "casskop-healthy-two-dcs")}
		cleanup := func(done string) func() {
			return func() {
				e.podOperation("dc2-rack1", "{name: cleanup, status: Ongoing, startTime: "+e.ago(0)+", podsOK: "+done+"}")
			}
		}
		after(e, 0, cleanup("[]"), finding.ActionStuck, v1.Pending)
		after(e, 11*time.Hour, cleanup("[a]"), finding.ActionStuck, v1.Pending)
		after(e, 11*time.Hour, cleanup("[a]"), finding.ActionStuck, v1.Pending)
		after(e, 2*time.Hour, cleanup("[a]"), finding.ActionStuck, v1.Firing)
	})
	t.Run("a task does not inherit the hours of the last", func(t *testing.T) {
		e := &exporter{dump: load(t, "cassop-healthy")}
		after(e, 0, func() { e.task("tidy", "{command: cleanup}", running(e.dump)) }, finding.ActionStuck, v1.Pending)
		after(e, 5*time.Hour, func() {
			e.set("CassandraTask", "status", ended(e.dump, 0, 0))
			e.task("bounce", "{command: restart}", running(e.dump))
		}, finding.ActionStuck, v1.Pending)
		after(e, 11*time.Minute, nothing, finding.ActionStuck, v1.Firing)
	})
	t.Run("upkeep does not mend skew", func(t *testing.T) {
		e := &exporter{dump: load(t, "cassop-partial-update")}
		after(e, 0, func() { e.task("tidy", "{command: cleanup}", running(e.dump)) }, finding.RackRevisionSkew, v1.Firing)
		after(e, time.Minute, func() { e.set("CassandraTask", "status succeeded", "1") }, finding.RackRevisionSkew, v1.Firing)
	})
	t.Run("a crash loop is no progress", func(t *testing.T) {
		e := &exporter{dump: load(t, "cassop-rolling")}
		after(e, 0, nothing, finding.ActionStuck, v1.Pending)
		for _, want := range []v1.State{v1.Pending, v1.Pending, v1.Firing} {
			after(e, 11*time.Minute, func() {
				e.crashing("r2", 0)
				e.set("CR", "status lastServerNodeStarted", e.ago(0))
			}, finding.ActionStuck, want)
		}
	})
	t.Run("a rolling restart advances without a new revision", func(t *testing.T) {
		e := &exporter{dump: load(t, "cassop-healthy")}
		restart := func(pod string) func() { return func() { e.starting(pod, 0); e.ready(pod, "True", e.now) } }
		after(e, 0, func() { e.condition("RollingRestart", "True", 0) }, finding.ActionStuck, v1.Pending)
		after(e, 8*time.Minute, restart("r1"), finding.ActionStuck, v1.Pending)
		after(e, 8*time.Minute, restart("r2"), finding.ActionStuck, v1.Pending)
		after(e, 8*time.Minute, restart("r2"), finding.ActionStuck, v1.Pending)
		after(e, 8*time.Minute, restart("r2"), finding.ActionStuck, v1.Firing)
	})
	t.Run("a StatefulSet is briefly absent", func(t *testing.T) {
		e := &exporter{dump: load(t, "cassop-healthy")}
		set := e.one("StatefulSet/r2")
		after(e, 0, nothing, finding.SpecNotApplied, "")
		after(e, time.Hour, func() { e.remove("StatefulSet/r2", "Pod/r2") }, finding.SpecNotApplied, v1.Pending)
		after(e, time.Minute, func() { e.objects = append(e.objects, set) }, finding.SpecNotApplied, "")
	})
}
