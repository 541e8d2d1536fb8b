package collectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	o.Nodes = cluster.NodesOf(s.Refused(match.Refuses))
	return o
}

// stateRemedy lets {pod} stand for a refused pod, a Ready one if there is any.
func stateRemedy(s *health.System, match systems.Match) finding.Remedy {
	pod := "POD"
	if pods := s.Refused(match.Refuses); len(pods) > 0 {
		pod = pods[max(slices.IndexFunc(pods, (*cluster.Pod).Healthy), 0)].Name
	}
	if match.Advice != "" {
		return match.Advice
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
		o.Milestones = append(o.Milestones, fmt.Sprintf("newest pod %s on %s %s, Ready %t", newest.Name, newest.Image, newest.Revision(), newest.Healthy()))
		if !o.Since.IsZero() {
			o.Since = cluster.Latest(o.Since, newest.Created)
		}
	}
}

// judgeState observes what an operator has begun and not finished, or has failed at,
// whether a definition's tests or a hook have found it.
func judgeState(in *Input, s *health.System, match systems.Match, result *finding.Result) {
	reason := map[systems.StateName]v1.Reason{
		systems.Failed: finding.ActionFailed, systems.NeedsHuman: finding.ActionStuck, systems.Progressing: finding.ActionStuck,
		systems.Unapplied: finding.SpecNotApplied, systems.Skewed: finding.RackRevisionSkew,
	}[match.Is]
	if reason == "" {
		return
	}
	o := observeState(s, match, reason)
	o.Milestones = match.Milestones
	switch {
	case match.Is == systems.NeedsHuman, match.OnPurpose:
		o.Hold = v1.HeldOnPurpose
	case match.Is == systems.Failed, match.Idle:
		o.Structural = true
	default:
		paceState(in, s, match, &o)
	}
	down := cluster.Down(s.Lead().Replicas)
	if match.OncePodsAreUp != "" && down != nil && o.Grace != finding.GraceStreaming && !s.Lead().Lacks(cluster.PartPods) {
		o.Remedy = diagnoseRemedy(s.Lead(), down).Then(match.OncePodsAreUp)
	}
	if match.Is == systems.Progressing && !match.Idle {
		o.Replicas = replicaNames(down)
		actions := match.Actions
		if actions == nil {
			actions = []v1.Action{{Name: cmp.Or(match.Action, "Reconcile")}}
		}
		for _, action := range actions {
			action.Workload = s.Lead().Address
			result.Measurements.Actions = append(result.Measurements.Actions, action)
		}
	}
	result.Observe(o)
}

// cannotStream reports whether a replica is down for a cause that hours of
// patience will not mend.
func cannotStream(replica cluster.Replica) bool {
	const crashLoop = 3
	pod := replica.Pod
	return pod != nil && (pod.Unscheduled() || pod.Restarts >= crashLoop ||
		strings.HasSuffix(pod.Trouble, "BackOff") || strings.Contains(pod.Trouble, "Err"))
}

// unfinishedWork returns the reasons that say why a system's pods or StatefulSets lag behind.
func unfinishedWork() []v1.Reason {
	return []v1.Reason{finding.NotReconciled, finding.ActionFailed, finding.ActionStuck, finding.SpecNotApplied}
}
