package disruption

import (
	"maps"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// terminationMargin is how long past its grace period a pod may stay, while the
// kubelet kills it and unmounts its volumes, before it counts as stuck.
const terminationMargin = time.Minute

// slowTermination is how long a stateful pod may take to stop before a plan warns of it.
const slowTermination = 10 * time.Minute

type hangIndex struct {
	all []Harm
	of  map[*cluster.Workload][]Harm
}

// Hangs returns the hangs that need no rehearsal, as they hold a pod back however
// the others leave. The caller must not change them.
func (v *View) Hangs() []Harm { return v.hangs().all }

func (v *View) findHangs() hangIndex {
	index := hangIndex{of: map[*cluster.Workload][]Harm{}}
	index.all = slices.Concat(v.hangsOfMachines(), v.hangsOfBudgets(), v.hangsOfNodes(), v.webhookHangs(), v.hangsOfPods(), v.hangsOfPlatformsAndBudgets())
	for i := range index.all {
		hang := &index.all[i]
		hang.Certain = hang.Certain && slices.ContainsFunc(hang.Nodes, v.surelyDrains)
		index.of[hang.Workload] = append(index.of[hang.Workload], *hang)
	}
	return index
}

// evicts reports whether an upgrade evicts a pod, and then waits for it to go.
func (v *View) evicts(pod *cluster.Pod) bool {
	return eviction.Drained(pod) && v.Platform(pod.Node).Evicts(pod)
}

func (v *View) surelyDrains(node string) bool {
	p := v.Platform(node)
	return p.Drains() && p.Drain.OnlyIf == ""
}

func (v *View) hangsOfNodes() []Harm {
	var hangs []Harm
	for _, node := range v.Snapshot.Nodes {
		p := v.Platform(node.Name)
		optsOut := p.HoldsOff(node.Annotations, node.Created, v.Clock(node.Namespace)) != ""
		if !p.Drains() || (!node.Down && !optsOut) {
			continue
		}
		pods := v.World().PodsOn(node.Name)
		if node.Down && len(pods) > 0 {
			// A node that reboots in its turn is not Ready for a while.
			hang := hangOf(DeadKubelet, true, pods...)
			hang.Since, hang.AwaitsCordon = node.DownSince, placement.Draining(node)
			hangs = append(hangs, hang)
		}
		if optsOut && len(pods) > 0 {
			hang := hangOf(NodeOptsOut, false, pods...)
			hang.Since = node.Created
			hangs = append(hangs, hang)
		}
	}
	return hangs
}

// hangsOfPods returns one hang for each workload and cause.
func (v *View) hangsOfPods() []Harm {
	var hangs []Harm
	held := map[Cause][]Member{}
	for _, w := range v.Workloads {
		clear(held)
		for _, pod := range w.Pods {
			m := Member{Pod: pod, Workload: w}
			for _, cause := range v.causesOf(m) {
				held[cause] = append(held[cause], m)
			}
		}
		for _, cause := range slices.Sorted(maps.Keys(held)) {
			hang := hangOf(cause, cause == StuckTerminating || cause == AwaitedToEnd || (cause == HelperRefuses && v.isPaused(w)), held[cause]...)
			hang.Since = firstSince(hang.Pods)
			hangs = append(hangs, hang)
		}
	}
	return hangs
}

// firstSince is when the first of some pods was made or, if it is terminating, was due to go.
func firstSince(pods []Member) time.Time {
	var first time.Time
	for _, m := range pods {
		since := m.Created
		if m.Terminating() {
			since = m.Deletion.Deadline
		}
		first = cluster.Earliest(first, since)
	}
	return first
}

func (v *View) causesOf(m Member) []Cause {
	p, clock := v.Platform(m.Node), v.Clock(m.Namespace)
	switch {
	case m.Node == "" || !p.Drains():
		return nil
	case m.Terminating() && v.isStuck(m.Pod):
		return []Cause{StuckTerminating}
	case m.Terminating() && m.Workload.Stateful && !clock.Reached(m.Deletion.Deadline) && clock.Reached(m.Deleted().Add(slowTermination)):
		return []Cause{SlowTerminating}
	case m.Terminating() || m.Finished():
		return nil
	}
	var causes []Cause
	if forced := v.OwnDrain != nil && v.OwnDrain.Force; m.Bare() && !forced && !m.Mirror && !platform.LooksAfter(m.Namespace) {
		causes = append(causes, BarePod)
	}
	if p.Drain.WaitsUntilEmpty && m.Owner().Kind == cluster.KindReplicaSet && v.Placement.ToleratesCordon(m.Scheduling.Nodes) {
		causes = append(causes, ToleratesCordon)
	}
	if p.AwaitsEndOf(m.Pod) && !m.RunsOnce && !m.OfDaemonSet() {
		causes = append(causes, AwaitedToEnd)
	}
	if v.helperStopsDrain(m) {
		causes = append(causes, HelperRefuses)
	}
	if p.HoldsOff(m.Annotations, m.Created, clock) != "" {
		causes = append(causes, PodOptsOut)
	}
	return causes
}

// isStuck is false on a node that is down, which is the cause of its own hang,
// and on one that has been deleted, which nobody will drain.
func (v *View) isStuck(pod *cluster.Pod) bool {
	if !eviction.Drained(pod) || !v.Clock(pod.Namespace).Reached(pod.Deletion.Deadline.Add(terminationMargin)) {
		return false
	}
	node := v.Snapshot.Node(pod.Node)
	if node == nil {
		return !v.Snapshot.KnowsNodes()
	}
	// A pod that has ended needs nothing more of its kubelet.
	return !node.Down || pod.Finished()
}

// helperStopsDrain reports whether a helper refuses a pod's eviction, and either the
// drain gives up at that, or the operator that should restart the pod is paused.
func (v *View) helperStopsDrain(m Member) bool {
	definition := v.Systems.Named(m.Workload.Definition)
	if definition == nil {
		return false
	}
	refuses := slices.ContainsFunc(definition.Budgets, func(rule systems.Budget) bool {
		return rule.OpensOn == systems.OpensOnHelper && slices.ContainsFunc(v.helpersFor(rule.Helper, m.Namespace), systems.HelperRefuses)
	})
	return refuses && (v.Platform(m.Node).Drain.StopsAtErrors || v.isPaused(m.Workload))
}

func (v *View) isPaused(w *cluster.Workload) bool {
	system := v.Health.Of(w)
	return system != nil && system.Paused()
}
