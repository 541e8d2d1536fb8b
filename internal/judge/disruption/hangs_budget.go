package disruption

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// hangsOfBudgets returns the hangs on budgets that let no pod go now.
func (v *View) hangsOfBudgets() []Harm {
	var hangs []Harm
	for _, pods := range ByWorkload(v.podsWhere(v.isOverlapped)) {
		hang := hangOf(Overlapping, true, pods...)
		hang.Overlap = v.budgetsOfPod(pods[0].Pod)
		hangs = append(hangs, hang)
	}
	for _, b := range v.Budgets() {
		cause := b.whyItHolds()
		if cause == "" {
			continue
		}
		pods := slices.DeleteFunc(slices.Clone(b.Members), func(m Member) bool {
			// A surge or a stale status may let a Ready pod past a closed budget, but only for a moment.
			isHeld := b.refuses(m) || (cause == Closed && m.Healthy())
			return !isHeld || !eviction.Drained(m.Pod) || v.isOverlapped(m) || v.Platform(m.Node).Skips(m.Pod)
		})
		if len(pods) > 0 {
			hang := hangOf(cause, true, pods...)
			hang.Budget, hang.AwaitsCordon = b, cause == Exhausted && v.cordonExplains(b)
			hangs = append(hangs, v.unlessItOpens(hang)...)
		}
	}
	return hangs
}

// isOverlapped reports whether a drain would evict a pod but that several budgets select it.
func (v *View) isOverlapped(m Member) bool {
	return len(v.budgetsOfPod(m.Pod)) > 1 && eviction.Drained(m.Pod) && eviction.Ask(m.Pod, v.budgetIndex().Selecting(m.Pod)) == eviction.Overlap
}

// whyItHolds says why the budget refuses an eviction, or returns "".
func (b *Budget) whyItHolds() Cause {
	switch refusesAny := slices.ContainsFunc(b.Members, b.refuses); {
	case refusesAny && b.SyncFailure != "":
		return Uncomputable
	case refusesAny && !b.Observed:
		return Unobserved
	case b.isClosed():
		return Closed
	case refusesAny:
		return Exhausted
	}
	return ""
}

// cordonExplains reports whether a budget would allow an eviction but for the pods
// that wait for a cordoned node.
func (v *View) cordonExplains(b *Budget) bool {
	usedUpBy, unexplained := min(max(b.Slack, 1), len(b.Missing)), 0
	for _, missing := range b.Missing {
		if unexplained < usedUpBy && !v.Placement.WaitsForCordon(missing.Workload.Namespace, missing.Replica) {
			unexplained++
		}
	}
	return unexplained < usedUpBy
}

// hangsOfMachines is for the virtual machines that must migrate and cannot. A
// webhook holds their pods, so no PodDisruptionBudget need show it.
func (v *View) hangsOfMachines() []Harm {
	if len(v.machines()) == 0 {
		return nil
	}
	var hangs []Harm
	for _, m := range v.podsWhere(func(m Member) bool { return v.machines()[m.OwnerRef()] != nil }) {
		machine := v.machines()[m.OwnerRef()]
		switch rule := v.Systems.ExplainMigration(m.Pod); {
		case machine.Terminating() || m.Terminating() || m.Phase != corev1.PodRunning || !eviction.Drained(m.Pod):
		case machine.OnEviction == cluster.AwaitsController:
			hangs = append(hangs, hangOf(AwaitsController, false, m))
		case rule != nil:
			hangs = append(hangs, v.afterOpening(hangOf(MustMigrate, true, m), rule)...)
		}
	}
	return hangs
}

// hangsOfPlatformsAndBudgets returns the hangs on budgets that kubectl drain
// would get past, and a platform with checks of its own would not.
func (v *View) hangsOfPlatformsAndBudgets() []Harm {
	var hangs []Harm
	for _, b := range v.Budgets() {
		if b.DisruptionsAllowed > 0 {
			continue
		}
		for _, members := range ByWorkload(b.Members) {
			held := map[Cause][]Member{}
			for _, m := range members {
				switch {
				case m.Node == "" || !b.refuses(m):
				case v.Platform(m.Node).Drain.AsksFirst && b.Slack <= 0 && eviction.Drained(m.Pod) && v.openingOf(b, m) != "":
					held[NeverBegins] = append(held[NeverBegins], m)
				case m.OfDaemonSet() && v.evictsDaemon(m.Pod):
					held[DaemonSetBudget] = append(held[DaemonSetBudget], m)
				}
			}
			for _, cause := range slices.Sorted(maps.Keys(held)) {
				hang := hangOf(cause, false, held[cause]...)
				hang.Budget, hang.Since = b, cluster.Latest(firstSince(hang.Pods), b.Created, b.Changed)
				hangs = append(hangs, hang)
			}
		}
	}
	return hangs
}

// evictsDaemon reports whether the platform of a DaemonSet's pod evicts it.
func (v *View) evictsDaemon(pod *cluster.Pod) bool {
	drain := v.Platform(pod.Node).Drain
	return drain.EvictsDaemonSets && !slices.ContainsFunc(drain.Taints, func(key string) bool {
		return placement.Tolerates(pod.Scheduling.Nodes, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	})
}
