package engine

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// linger is how long a clock is kept after its finding has gone, so that a
// probe that passes for a moment does not start the grace again.
const linger = 2 * time.Minute

// ageing is what every clock of one evaluation is set by.
type ageing struct {
	snapshot *cluster.Snapshot
	policy   Policy
	moment   Moment
	past     Memory
	checks   []v1.CheckStatus
}

// dueForAgeing leaves out the workloads that run, and have neither an observation nor a clock.
func (r revision) dueForAgeing(clocked []v1.Workload) []*cluster.Workload {
	due := sets.New(r.fresh...)
	for _, addresses := range []iter.Seq[v1.Workload]{maps.Keys(r.observations), maps.Keys(r.masks), maps.Keys(r.notRunning), slices.Values(clocked)} {
		for address := range addresses {
			due.Insert(r.workloads.At(address))
		}
	}
	return slices.SortedFunc(maps.Keys(due.Delete(nil)), func(a, b *cluster.Workload) int { return a.Compare(b.Ref) })
}

// ageAll makes findings of all the observations. It returns them in the Memory
// for the next evaluation, and also the circumstances that may hide others.
func (a *ageing) ageAll(due []*cluster.Workload, workloads *cluster.Workloads, collected collection) (Memory, map[v1.Workload][]finding.Mask) {
	count := 0
	for _, ofWorkload := range collected.observations {
		count += len(ofWorkload)
	}
	next := Memory{
		clocks: make(Clocks, len(collected.observations)), watched: map[string]bool{},
		findings: make([]v1.Finding, 0, count), instances: make(finding.Instances, count),
	}
	masks := map[v1.Workload][]finding.Mask{}
	for _, w := range due {
		address, state := w.Address, a.activityOf(w)
		if observed := collected.observations[address]; len(observed) > 0 || len(a.past.clocks) > 0 {
			a.age(w, state, observed, &next)
		}
		if found := a.masksOf(w, state, collected.masks[address]); found != nil {
			masks[address] = found
		}
	}
	for address, observed := range collected.observations {
		if workloads.At(address) == nil {
			a.age(&cluster.Workload{Address: address}, activity{}, observed, &next)
		}
	}
	a.keepUnseen(next.clocks)
	for _, f := range a.past.stale(a.checks) {
		next.addFinding(f, a.past.instances[f.Key])
	}
	for _, check := range a.checks {
		next.watched[check.Name] = check.Status != v1.Failed && check.Status != v1.Disabled
	}
	return next, masks
}

// age makes findings of a workload's observations, and puts them and its clocks in next.
func (a *ageing) age(w *cluster.Workload, state activity, observed []observation, next *Memory) {
	past, known := a.past.clocks[identity(w)]
	if !known && len(observed) == 0 {
		return
	}
	milestones, progressed := advance(past.Milestones, milestonesOf(w, observed))
	clocks := WorkloadClocks{Milestones: milestones, DownSince: state.downSince, Findings: map[string]Clock{}}
	streaming := slices.ContainsFunc(observed, func(o observation) bool { return o.Grace == finding.GraceStreaming })

	for _, o := range observed {
		if streaming && o.Grace == finding.GraceStarting {
			o.Grace = finding.GraceStreaming
		}
		name := o.check + "/" + string(o.Reason)
		clock := a.runClock(past.Findings[name], w, &o, known && progressed)
		f, instances := o.asFinding(state.stopped)
		clocks.Findings[name] = a.setState(&f, w, &o, clock)
		next.addFinding(f, instances)
	}

	unjudged := slices.ContainsFunc(observed, func(o observation) bool { return o.Reason == finding.NotJudged })
	for name, clock := range past.Findings {
		if _, present := clocks.Findings[name]; present {
			continue
		}
		if clock, keep := a.clockOfAbsentFinding(name, clock, unjudged, progressed); keep {
			clocks.Findings[name] = clock
		}
	}
	if len(clocks.Findings) > 0 {
		next.clocks[identity(w)], next.clocked = clocks, append(next.clocked, w.Address)
	}
}

// clockOfAbsentFinding returns the clock of a finding that was not observed, and
// whether to keep it.
func (a *ageing) clockOfAbsentFinding(name string, clock Clock, unjudged, progressed bool) (Clock, bool) {
	check, reason, _ := strings.Cut(name, "/")
	switch {
	case failed(a.checks, check), unjudged && clock.Gone.IsZero():
		return clock, true
	case v1.Reason(reason) == finding.NotJudged:
		return clock, false
	case progressed:
		// The clock is reset and not dropped, since the workload's milestones would
		// go with it, and the same recovery would then count as progress again.
		clock.Since, clock.Fired, clock.Gone = a.moment.Now, false, cluster.Earliest(clock.Gone, a.moment.Now)
	case clock.Gone.IsZero():
		clock.Gone = a.moment.Now
	}
	return clock, a.lingers(clock, v1.Reason(reason))
}

func (a *ageing) lingers(clock Clock, reason v1.Reason) bool {
	return a.moment.Now.Sub(clock.Gone) < min(linger, a.policy.grace(reason, finding.GraceNormal))
}

// keepUnseen keeps the clocks of workloads that may only seem to have
// vanished, because the checks that would see them have failed.
func (a *ageing) keepUnseen(next Clocks) {
	for id, clocks := range a.past.clocks {
		if _, seen := next[id]; seen {
			continue
		}
		for name := range clocks.Findings {
			check, _, _ := strings.Cut(name, "/")
			if failed(a.checks, check) {
				next[id] = clocks
			}
		}
	}
}

// runClock starts a clock, restarts it on progress, or leaves it running.
func (a *ageing) runClock(clock Clock, w *cluster.Workload, o *observation, progressed bool) Clock {
	down, rules := marksOf(o.Replicas), marksOf(o.Rules)
	expired := !clock.Gone.IsZero() && !a.lingers(clock, o.Reason)
	// Outside a StatefulSet names do not last, so new ones mean nothing.
	otherReplicas := len(w.Sets) > 0 && !o.Structural && allNew(down, clock.Replicas)
	holdEnded := clock.Held && o.Hold == v1.NotHeld
	noLongerAdvice := clock.Advisory && !o.Advisory

	switch {
	case clock.Since.IsZero(), expired, otherReplicas:
		since := a.onset(w, o)
		clock = Clock{FirstSeen: since, Since: since}
	case allNew(rules, clock.Rules):
		// The earlier rules are remembered, so that two that take turns still fire.
		since := a.onset(w, o)
		clock = Clock{FirstSeen: since, Since: since, Rules: clock.Rules}
	case progressed && !o.Structural:
		clock.Since, clock.Fired = cluster.Latest(clock.Since, a.onset(w, o)), false
	case holdEnded, noLongerAdvice:
		// What was waiting for a node or a person, or was only advice, gets its grace from here.
		clock.Since, clock.Fired = a.moment.Now, false
	}
	clock.Replicas, _ = advance(clock.Replicas, down)
	clock.Rules, _ = advance(clock.Rules, rules)
	clock.Gone, clock.Advisory = time.Time{}, o.Advisory
	return clock
}

func marksOf(names []string) []Mark {
	marks := make([]Mark, len(names))
	for i, name := range names {
		marks[i] = markOf(name)
	}
	return marks
}

// allNew reports whether the current marks have wholly replaced earlier ones.
func allNew(current, earlier []Mark) bool {
	if len(current) == 0 || len(earlier) == 0 {
		return false
	}
	return !slices.ContainsFunc(current, func(m Mark) bool { return slices.Contains(earlier, m) })
}

// onset is when something that is new to the clocks happened: just now if
// the check was watching, else as well as the objects can tell.
func (a *ageing) onset(w *cluster.Workload, o *observation) time.Time {
	if a.past.watched[o.check] {
		return a.moment.Now
	}
	since := o.Since
	if since.IsZero() {
		since = w.LastChange()
	}
	if !o.Structural {
		since = cluster.Latest(since, lastProgress(a.snapshot, w))
	}
	return cluster.Earliest(since, a.moment.Now)
}

// setState reads a finding's age and state off its clock, and returns the clock
// with that state recorded.
func (a *ageing) setState(f *v1.Finding, w *cluster.Workload, o *observation, clock Clock) Clock {
	f.Since = wholeSeconds(clock.Since)
	age, grace := a.moment.Now.Sub(clock.Since), a.policy.grace(o.Reason, o.Grace)
	// A cordon does not excuse what was already firing before it.
	excusedByCordon := o.Hold == v1.HeldByCordon && !clock.Fired && age < cordonHold
	switch {
	case o.Hold == v1.HeldOnPurpose, excusedByCordon:
		f.State, f.Hold = v1.Held, o.Hold
	case clock.Fired, age >= grace, a.cannotWait(w, o, f.Severity):
		f.State = v1.Firing
	case clock.Since.IsZero():
		// The input holds no time from which to count the grace.
		f.State = v1.Pending
	default:
		f.State, f.FiresAt = v1.Pending, wholeSeconds(clock.Since.Add(grace))
	}
	clock.Fired, clock.Held = f.State == v1.Firing, f.State == v1.Held
	return clock
}

// cannotWait reports whether grace would only hide a finding, because this
// evaluation is the last word.
func (a *ageing) cannotWait(w *cluster.Workload, o *observation, severity v1.Severity) bool {
	// A stuck cluster has no new events, so its dump is older than it looks.
	if a.moment.Source == v1.TimeFromEvidence && severity == v1.Blocker && w.AllReady() {
		return true
	}
	seenLive := o.Grace == finding.GracePrompt && !a.snapshot.FromFiles
	return a.policy.OneShot && (o.Reason == finding.NotJudged || seenLive)
}
