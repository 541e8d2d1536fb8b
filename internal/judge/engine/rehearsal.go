package engine

import (
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// rehearser returns the function with which a Report answers for a node. It
// makes findings of a rehearsal's refusals, under the policy of their checks.
func rehearser(view *disruption.View, workloads *cluster.Workloads, policy Policy, checks []v1.CheckStatus, now time.Time) func(string) finding.Rehearsal {
	return func(node string) finding.Rehearsal {
		drain := view.Drain(node)
		rehearsal := finding.Rehearsal{Instances: finding.Instances{}, Effects: drain.Effects, Serving: drain.Serving}
		observed := map[v1.Workload][]observation{}
		for _, refusal := range drain.Refusals {
			if slices.ContainsFunc(checks, func(c v1.CheckStatus) bool { return c.Name == refusal.Check && c.Ran() }) {
				observed[refusal.Workload] = addInstance(observed[refusal.Workload], refusal.Check, refusal.Observation)
			}
		}
		for address, observations := range observed {
			for _, o := range observations {
				o.merge(policy)
				f, instances := o.describe(workloads.At(address), policy, false)
				rehearsal.Instances[f.Key] = instances
				f.State, f.Since = v1.Firing, wholeSeconds(now)
				rehearsal.Refusals = append(rehearsal.Refusals, policy.apply(f))
			}
		}
		return rehearsal
	}
}
