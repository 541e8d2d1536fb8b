package engine

import (
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/plan"
)

// simulation asks the simulator on a Report's behalf, and applies the policy to its answers.
type simulation struct {
	view      *disruption.View
	workloads *cluster.Workloads
	policy    Policy
	checks    []v1.CheckStatus
}

// rehearse makes findings of what stands against the drain of a node. It may be called concurrently.
func (s simulation) rehearse(node string) finding.Rehearsal {
	outcome, words := s.view.Drain(node), &collectors.Input{View: s.view}
	rehearsal := finding.Rehearsal{Instances: finding.Instances{}, Effects: outcome.Effects, Serving: outcome.Serving}
	observed := map[v1.Workload][]observation{}
	refuse := func(check string, o finding.Observation) {
		if slices.ContainsFunc(s.checks, func(c v1.CheckStatus) bool { return c.Name == check && c.Ran() }) {
			observed[o.Workload] = addInstance(observed[o.Workload], check, o)
		}
	}
	downtimes, singles := map[*cluster.Workload]bool{}, map[*cluster.Workload]bool{}
	for _, h := range outcome.Harms {
		switch {
		case h.Cause == disruption.OnlyReplica:
			downtimes[h.Workload], singles[h.Workload] = true, true
		case h.Kind == v1.CostDowntime:
			downtimes[h.Workload] = true
		case h.Cause == disruption.Crowded, h.Cause == disruption.Deadlocked, h.Cause == disruption.Unserved:
			refuse(words.Describe(&h))
		}
	}
	for _, wait := range outcome.Waits {
		refuse(finding.CheckRollout, collectors.DescribeWait(wait))
	}
	rehearsal.Downtimes, rehearsal.SingleReplicas = len(downtimes), len(singles)
	for address, observations := range observed {
		for _, o := range observations {
			o.merge(s.policy)
			o.describe(s.workloads.At(address), s.policy)
			f, instances := o.asFinding(false)
			// A guess is reason enough to refuse a node, though not to call the cluster blocked.
			if f.Severity == v1.SeverityUnknown {
				f.Severity = v1.Blocker
			}
			f.State, f.Since, rehearsal.Instances[f.Key] = v1.Firing, wholeSeconds(s.view.Now), instances
			rehearsal.Refusals = append(rehearsal.Refusals, s.policy.apply(f))
		}
	}
	return rehearsal
}

// costs returns the function that words the harms of one plan.
func (s simulation) costs() plan.Words {
	words := &collectors.Input{View: s.view}
	return func(h *disruption.Harm) v1.Cost {
		check, o := words.Describe(h)
		cost := v1.Cost{Message: printableLine(o.Message), Remedy: s.policy.Target.Aim(v1.Remedy(o.Remedy))}
		if h.Grave() {
			cost.Excused = s.excuse(v1.Key{Check: check, Reason: o.Reason, Workload: h.Workload.Address})
		}
		return cost
	}
}

func (s simulation) excuse(key v1.Key) v1.Excuse {
	rules := s.view.Rules
	switch {
	case !s.policy.Gating.Matches(key.Workload.Namespace):
		return v1.ExcuseOutsideGate
	case rules.WaiverOf(key) != nil:
		return v1.ExcuseWaived
	case slices.Contains(rules.Disabled, key.Check), rules.Severity(key.Reason, false) == v1.Warning:
		return v1.ExcuseLowered
	}
	return ""
}
