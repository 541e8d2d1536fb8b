package engine

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// activity is whether a workload runs, and if not, whether it is meant to.
type activity struct {
	// stopped is true when no pod runs, and that is not an outage.
	stopped bool
	// downSince is when a workload that keeps data and wants pods lost its last
	// running one. It is zero for any other.
	downSince time.Time
}

// activityOf tells an outage from a stop. A workload whose pods are all Pending
// because their node reboots has as much to lose as before, but one that has
// been down for longer than finding.MaxOutage must not hold upgrades for ever.
func (a *ageing) activityOf(w *cluster.Workload) activity {
	// A workload whose pods are not known may well be running.
	if w.Running() || w.Lacks(cluster.PartPods) {
		return activity{}
	}
	if !a.hasBoundClaim(w) {
		return activity{stopped: true}
	}
	since := a.outageStart(w)
	return activity{downSince: since, stopped: a.moment.Now.Sub(since) >= finding.MaxOutage}
}

// hasBoundClaim reports whether a replica that is wanted has data. A workload
// that is scaled to zero or being deleted wants none.
func (a *ageing) hasBoundClaim(w *cluster.Workload) bool {
	for _, replica := range w.Replicas {
		for _, name := range replica.Claims {
			claim := a.snapshot.Claim(w.Namespace, name)
			mayBeUnread := claim == nil && !a.snapshot.Coverage.Has(cluster.KindClaim)
			if mayBeUnread || (claim != nil && claim.Volume != "") {
				return true
			}
		}
	}
	return false
}

// outageStart is when the last running pod went, as well as that is known.
func (a *ageing) outageStart(w *cluster.Workload) time.Time {
	past, known := a.past.clocks[identity(w)]
	podMissing := len(w.Pods) < w.Desired
	switch {
	case !past.DownSince.IsZero():
		return past.DownSince
	case a.past.watched[finding.CheckRollout]:
		return a.moment.Now
	case len(w.Pods) == 0, known && podMissing:
		// A pod that is gone leaves no timestamp, and may have run a moment ago.
		return a.moment.Now
	}
	return cluster.Earliest(w.LastChange(), a.moment.Now)
}

// masksOf lists what keeps the checks from seeing a workload's blockers: what
// they said themselves, and pods that are away from their nodes.
func (a *ageing) masksOf(w *cluster.Workload, state activity, reported []finding.Mask) []finding.Mask {
	scaledToZero := w.Stateful && w.Desired == 0
	outageIsOver := state.stopped && !state.downSince.IsZero()
	if scaledToZero || outageIsOver {
		return nil
	}
	if podsAway(w) {
		reported = append(slices.Clip(reported), finding.Mask{Reasons: finding.Reasons(), Why: "not all its pods are running"})
	}
	if len(reported) == 0 || !a.policy.Gating.Matches(w.Namespace) {
		return nil
	}
	masks := make([]finding.Mask, len(reported))
	for i, mask := range reported {
		// What the configuration has made a warning would not block if it were seen.
		masks[i] = finding.Mask{Why: mask.Why, Reasons: slices.DeleteFunc(slices.Clone(mask.Reasons), a.policy.neverBlocks)}
	}
	return masks
}

// podsAway reports whether pods that the checks go by are not running. Any
// replica counts for a stateful workload. A stateless one nearly always has a
// pod coming or going, and one running pod shows what the others would.
func podsAway(w *cluster.Workload) bool {
	running := func(pod *cluster.Pod) bool {
		return pod != nil && pod.Phase == corev1.PodRunning && !pod.Terminating()
	}
	if w.Stateful {
		return slices.ContainsFunc(w.Replicas, func(r cluster.Replica) bool { return !running(r.Pod) })
	}
	unfinished := slices.ContainsFunc(w.Pods, func(pod *cluster.Pod) bool { return !pod.Finished() })
	return unfinished && !slices.ContainsFunc(w.Pods, running)
}
