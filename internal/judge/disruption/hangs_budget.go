package disruption

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// hangsOfPlatformsAndBudgets returns the hangs on budgets that kubectl drain
// would get past, and a platform with checks of its own would not.
func (v *View) hangsOfPlatformsAndBudgets() []Hang {
	var hangs []Hang
	for _, b := range v.Budgets() {
		if b.DisruptionsAllowed > 0 {
			continue
		}
		for _, members := range ByWorkload(b.Members) {
			waiting, daemons := Hang{Cause: NeverBegins, Budget: b}, Hang{Cause: DaemonSetBudget, Budget: b}
			for _, m := range members {
				switch {
				case m.Node == "" || !b.refuses(m):
				case v.Platform(m.Node).Drain.AsksFirst && v.awaitsDrain(b, m):
					waiting.add(m)
				case m.OfDaemonSet() && v.evictsDaemon(m.Pod):
					daemons.add(m)
				}
			}
			for _, hang := range []Hang{waiting, daemons} {
				if hang.Pods != nil {
					hang.Since = cluster.Latest(hang.Since, b.Created, b.Changed)
					hangs = append(hangs, hang)
				}
			}
		}
	}
	return hangs
}

// awaitsDrain reports whether a budget is closed on purpose, until an operator
// sees the cordon or the eviction.
func (v *View) awaitsDrain(b *Budget, m Member) bool {
	if b.Slack > 0 || !eviction.Drained(m.Pod) {
		return false
	}
	rule := v.Systems.Explain(b.Budget, m.Workload, m.Pod)
	openedByDrain := []systems.Opening{systems.OpensOnSwitchover, systems.OpensOnHelper, systems.OpensOnMigration, systems.OpensOnHandover}
	return rule != nil && slices.Contains(openedByDrain, rule.OpensOn)
}

// evictsDaemon reports whether the platform of a DaemonSet's pod evicts it.
func (v *View) evictsDaemon(pod *cluster.Pod) bool {
	drain := v.Platform(pod.Node).Drain
	return drain.EvictsDaemonSets && !slices.ContainsFunc(drain.Taints, func(key string) bool {
		return placement.Tolerates(pod.Scheduling.Nodes, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	})
}
