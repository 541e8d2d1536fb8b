package collectors

import (
	"cmp"
	"fmt"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/health"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// observeState starts an observation in the words of a definition's state.
func observeState(s *health.System, match systems.Match, reason v1.Reason) finding.Observation {
	o := observe(s.Lead(), reason)
	o.Message, o.Evidence, o.Remedy = match.Message, slices.Clip(match.Evidence), stateRemedy(s, match)
	o.Since, o.Advisory = match.Began, match.Severity == systems.Warning
	o.Nodes = nodesOfPods(s.Refused(match.Refuses))
	return o
}

// stateRemedy lets {pod} stand for a refused pod, a Ready one if there is any.
func stateRemedy(s *health.System, match systems.Match) finding.Remedy {
	pod := "POD"
	if pods := s.Refused(match.Refuses); len(pods) > 0 {
		pod = pods[max(slices.IndexFunc(pods, (*cluster.Pod).Healthy), 0)].Name
	}
	if match.Remedy != nil {
		return match.Remedy.For(systems.NamesOf(s.Lead()).WithPod(pod))
	}
	if s.Record == nil {
		return finding.Advise("Look at the pod, and read its operator's log:", finding.Kubectl(s.Lead().Namespace, "describe", "pod", pod))
	}
	return finding.Advise("Look at the resource's status and events, and read its operator's log:",
		finding.Kubectl(s.Record.Namespace, "describe", s.Record.Kind.ForKubectl(), s.Record.Name))
}

// paceState gives an observation the patience and the excuse that are due to a
// state that passes as pods come back.
func paceState(in *Input, s *health.System, match systems.Match, o *finding.Observation) {
	var down []cluster.Replica
	for _, w := range s.Workloads {
		down = append(down, cluster.Down(w.Replicas)...)
		o.Grace = max(o.Grace, rolloutGrace(w))
	}
	if match.Streams && !slices.ContainsFunc(down, cannotStream) {
		o.Grace = finding.GraceStreaming
	}
	if len(down) > 0 {
		o.Hold = observeDown(in, s.Lead(), o.Reason, down).Hold
		o.Evidence = append(o.Evidence, describeDown(down)...)
	}
	pods := s.Pods()
	if len(pods) == 0 {
		return
	}
	newest := slices.MaxFunc(pods, func(a, b *cluster.Pod) int { return a.Created.Compare(b.Created) })
	// The engine follows the lead's StatefulSets, but no other shard's, and no pod outside one.
	if len(s.Workloads) > 1 || len(s.Lead().Sets) == 0 {
		// Each pod counts only once, so that replacing one over and over is no progress.
		o.Milestones = []string{fmt.Sprintf("newest pod %s on %s %s, Ready %t", newest.Name, newest.Image, newest.Revision(), newest.Healthy())}
		if !o.Since.IsZero() {
			o.Since = cluster.Latest(o.Since, newest.Created)
		}
	}
}

// judgeWork observes what an operator has begun and not finished, or has failed at.
// The status is not believed while it is frozen, which the health check reports.
func judgeWork(in *Input, s *health.System, result *finding.Result) {
	if s.Frozen() {
		return
	}
	switch {
	case s.Work.Missing:
		result.Observe(doubtStatus(s, s.Work))
	case s.Work.Is == systems.Failed:
		o := observeState(s, s.Work, finding.ActionFailed)
		o.Structural = true
		result.Observe(o)
	case s.Work.Is == systems.NeedsHuman:
		o := observeState(s, s.Work, finding.ActionStuck)
		o.Hold = v1.HeldOnPurpose
		result.Observe(o)
	case s.Work.Is == systems.Progressing:
		o := observeState(s, s.Work, finding.ActionStuck)
		paceState(in, s, s.Work, &o)
		o.Replicas = replicaNames(cluster.Down(s.Lead().Replicas))
		result.Observe(o)
		action := v1.Action{Workload: s.Lead().Address, Name: cmp.Or(s.Work.Action, "Reconcile")}
		result.Measurements.Actions = append(result.Measurements.Actions, action)
	}
}

// judgeUnapplied observes a spec that the operator has not taken up.
func judgeUnapplied(in *Input, s *health.System, result *finding.Result) {
	if s.Work.Is == systems.Unapplied && !s.Frozen() {
		o := observeState(s, s.Work, finding.SpecNotApplied)
		paceState(in, s, s.Work, &o)
		result.Observe(o)
	}
}

// unfinishedWork returns the reasons that say why a system's pods or StatefulSets lag behind.
func unfinishedWork() []v1.Reason {
	return []v1.Reason{finding.NotReconciled, finding.ActionFailed, finding.ActionStuck, finding.SpecNotApplied}
}
