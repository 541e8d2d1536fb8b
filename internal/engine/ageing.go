package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// linger is how long a clock outlives its finding, so that a probe that
// passes for a moment does not start the grace again.
const linger = 2 * time.Minute

// ageing is what every clock of one evaluation is set by.
type ageing struct {
	snapshot *cluster.Snapshot
	policy   Policy
	moment   Moment
	past     Memory
	checks   []finding.CheckStatus
}

// age makes findings of a workload's observations, and puts its clocks in next.
func (a *ageing) age(w *cluster.Workload, observed []observation, next Clocks) []finding.Finding {
	past, known := a.past.clocks[identity(w)]
	if !known && len(observed) == 0 {
		return nil
	}
	milestones, progressed := advance(past.Milestones, milestonesOf(w, observed))
	clocks := WorkloadClocks{Milestones: milestones, Findings: map[string]Clock{}}
	streaming := slices.ContainsFunc(observed, func(o observation) bool { return o.Grace == finding.GraceStreaming })

	findings := make([]finding.Finding, len(observed))
	for i, o := range observed {
		if streaming && o.Grace == finding.GraceStarting {
			o.Grace = finding.GraceStreaming
		}
		name := o.check + "/" + string(o.Reason)
		clock := a.wind(past.Findings[name], w, &o, known && progressed)
		findings[i], clocks.Findings[name] = a.judge(w, &o, clock)
	}

	unjudged := slices.ContainsFunc(observed, func(o observation) bool { return o.Reason == finding.NotJudged })
	for name, clock := range past.Findings {
		if _, present := clocks.Findings[name]; present {
			continue
		}
		if clock, keep := a.outlive(name, clock, unjudged, progressed); keep {
			clocks.Findings[name] = clock
		}
	}
	if len(clocks.Findings) > 0 {
		next[identity(w)] = clocks
	}
	return findings
}

// outlive decides what becomes of a clock whose finding was not observed.
func (a *ageing) outlive(name string, clock Clock, unjudged, progressed bool) (Clock, bool) {
	check, reason, _ := strings.Cut(name, "/")
	switch {
	case failed(a.checks, check), unjudged && clock.Gone.IsZero():
		return clock, true
	case finding.Reason(reason) == finding.NotJudged:
		return clock, false
	case progressed:
		// The clock stays, so that its milestones do: the same recovery again is no progress.
		clock.Since, clock.Fired, clock.Gone = a.moment.Now, false, cluster.Earliest(clock.Gone, a.moment.Now)
	case clock.Gone.IsZero():
		clock.Gone = a.moment.Now
	}
	return clock, a.lingers(clock, finding.Reason(reason))
}

func (a *ageing) lingers(clock Clock, reason finding.Reason) bool {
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
			if check, _, _ := strings.Cut(name, "/"); failed(a.checks, check) {
				next[id] = clocks
			}
		}
	}
}

// wind starts a clock, restarts it on progress, or leaves it running.
func (a *ageing) wind(clock Clock, w *cluster.Workload, o *observation, progressed bool) Clock {
	down := make([]Mark, len(o.Replicas))
	for i, name := range o.Replicas {
		down[i] = markOf(name)
	}
	// Outside a StatefulSet names do not last, so new ones mean nothing.
	others := len(w.Sets) > 0 && !o.Standing && len(down) > 0 && len(clock.Replicas) > 0 &&
		!slices.ContainsFunc(down, func(m Mark) bool { return slices.Contains(clock.Replicas, m) })

	switch {
	case clock.Since.IsZero(), others, !clock.Gone.IsZero() && !a.lingers(clock, o.Reason):
		since := a.onset(w, o)
		clock = Clock{FirstSeen: since, Since: since}
	case progressed && !o.Standing:
		clock.Since, clock.Fired = cluster.Latest(clock.Since, a.onset(w, o)), false
	case clock.Held && o.Hold == finding.NotHeld, clock.Advisory && !o.Advisory:
		// What was waiting for a node or a person, or was only advice, gets its grace from here.
		clock.Since, clock.Fired = a.moment.Now, false
	}
	clock.Replicas, _ = advance(clock.Replicas, down)
	clock.Gone, clock.Advisory = time.Time{}, o.Advisory
	return clock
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
	if !o.Standing {
		since = cluster.Latest(since, lastProgress(a.snapshot, w))
	}
	return cluster.Earliest(since, a.moment.Now)
}

// judge reads a finding's state off its clock.
func (a *ageing) judge(w *cluster.Workload, o *observation, clock Clock) (finding.Finding, Clock) {
	f := finding.Finding{
		Key: o.key(), Severity: a.policy.severity(w, o), Since: wholeSeconds(clock.Since),
		Message: printableLine(o.Message), Evidence: boundEvidence(o.Evidence), Remedy: o.Remedy,
		Nodes: slices.Compact(slices.Sorted(slices.Values(o.Nodes))),
	}
	if o.Nodes == nil {
		f.Nodes = w.Nodes()
	}
	age, grace := a.moment.Now.Sub(clock.Since), a.policy.grace(o.Reason, o.Grace)
	held := o.Hold == finding.HeldOnPurpose || o.Hold == finding.HeldByCordon && !clock.Fired && age < cordonHold
	switch {
	case held && o.Reason != finding.QuorumLost:
		f.State, f.Hold = finding.Held, o.Hold
	case clock.Fired || age >= grace || a.cannotWait(w, o, f.Severity):
		f.State = finding.Firing
	default:
		f.State, f.FiresAt = finding.Pending, wholeSeconds(clock.Since.Add(grace))
	}
	clock.Fired, clock.Held = f.State == finding.Firing, f.State == finding.Held
	return f, clock
}

// cannotWait reports whether grace would only hide a finding, because this
// evaluation is the last word.
func (a *ageing) cannotWait(w *cluster.Workload, o *observation, severity finding.Severity) bool {
	// A stuck cluster has no new events, so its dump is older than it looks.
	if a.moment.Source == finding.TimeFromEvidence && severity == finding.Blocker && w.AllReady() {
		return true
	}
	return a.policy.OneShot && (o.Reason == finding.NotJudged || o.Grace == finding.GracePrompt && !a.snapshot.FromFiles)
}
