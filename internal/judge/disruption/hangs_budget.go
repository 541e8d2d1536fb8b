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
	for _, overlap := range v.budgets().overlaps {
		hang := hangOf(Overlapping, true, overlap.pods...)
		hang.Overlap = overlap.budgets
		hangs = append(hangs, hang)
	}
	for _, b := range v.Budgets() {
		cause, pods := b.whyItHolds()
		if pods = slices.DeleteFunc(pods, func(m Member) bool { return v.Platform(m.Node).Skips(m.Pod) }); len(pods) > 0 {
			hang := hangOf(cause, true, pods...)
			hang.Budget, hang.AwaitsCordon = b, cause == Exhausted && v.cordonExplains(b)
			hangs = append(hangs, v.unlessItOpens(hang)...)
		}
	}
	return hangs
}

func (b *Budget) whyItHolds() (Cause, []Member) {
	refused := b.evictedByDrain(b.refuses)
	switch {
	case refused != nil && b.SyncFailure != "":
		return Uncomputable, refused
	case refused != nil && !b.Observed:
		return Unobserved, refused
	case b.Slack <= 0 && !b.Growing():
		// A surge or a stale status may let a Ready pod go, but only for a moment.
		return Closed, b.evictedByDrain(func(m Member) bool { return m.Healthy() || b.refuses(m) })
	}
	return Exhausted, refused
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
	for _, w := range v.Workloads {
		for _, pod := range w.Pods {
			machine := v.machines()[pod.OwnerRef()]
			if machine == nil || machine.Terminating() || pod.Terminating() || pod.Phase != corev1.PodRunning || !eviction.Drained(pod) {
				continue
			}
			if machine.OnEviction == cluster.AwaitsController {
				hangs = append(hangs, hangOf(AwaitsController, false, Member{Pod: pod, Workload: w}))
			} else if rule := v.Systems.ExplainMigration(pod); rule != nil {
				if hang := v.afterOpening(hangOf(MustMigrate, true, Member{Pod: pod, Workload: w}), rule); hang != nil {
					hangs = append(hangs, *hang)
				}
			}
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
