package disruption

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
)

// BudgetDeadlock is a deadlock under a budget, in the cluster as an Upgrade has left it.
type BudgetDeadlock struct {
	// Budget is nil where it is the guard that waits.
	Budget *Budget
	*Deadlock
}

// MayJoin reports whether a node may be drained along with a wave: that must take
// nothing down that the nodes one by one would not, and end in no deadlock.
func (u *Upgrade) MayJoin(wave []string, node string) bool {
	u.work++
	inWave := map[*cluster.Workload]bool{}
	for _, name := range wave {
		for _, m := range u.Residents(name) {
			inWave[m.Workload] = true
		}
	}
	nodes := append(slices.Clip(wave), node)
	for _, m := range u.Residents(node) {
		if inWave[m.Workload] && !u.maySpare(m.Workload, wave, node) {
			return false
		}
		delete(inWave, m.Workload)
	}
	return u.Hangs(nodes...) == nil
}

// maySpare reports whether a workload's pods in a wave and on a node may go together.
func (u *Upgrade) maySpare(w *cluster.Workload, wave []string, node string) bool {
	nodes := append(slices.Clip(wave), node)
	if !w.Stateful {
		return slices.ContainsFunc(w.Pods, func(pod *cluster.Pod) bool {
			m := Member{Pod: pod, Workload: w}
			return u.serves(m) && !slices.Contains(nodes, u.NodeOf(m))
		})
	}
	if !knowsGroups(w) {
		return false
	}
	for i := range w.Groups {
		g := u.groupNow(&w.Groups[i])
		ofWave, ofNode := leavingOf(g, wave), leavingOf(g, []string{node})
		if ofWave != nil && ofNode != nil && !g.MayBeDownTogether(slices.Concat(cluster.Down(g.Members), ofWave, ofNode)) {
			return false
		}
	}
	return true
}

// Hangs returns the deadlocks that draining some nodes together would end in. It
// changes nothing. A budget that allows no eviction in the first place, or that its
// operator opens and closes, is judged by the drain check alone.
func (u *Upgrade) Hangs(nodes ...string) []BudgetDeadlock {
	var budgets []*Budget
	residents := map[*Budget][]Member{}
	for _, m := range u.PodsOn(nodes...) {
		budget := u.view.BudgetOf(m.Pod)
		if budget == nil || budget.Slack <= 0 || !eviction.Counts(m.Pod) || !m.keepsItsPlace() {
			continue
		}
		if residents[budget] == nil {
			budgets = append(budgets, budget)
		}
		residents[budget] = append(residents[budget], m)
	}
	var hangs []BudgetDeadlock
	for _, budget := range budgets {
		pods, away := residents[budget], u.away[budget]
		if len(pods)+len(away) <= budget.Slack || u.view.Systems.Explain(budget.Budget, pods[0].Workload, pods[0].Pod) != nil {
			continue
		}
		var deadlock *Deadlock
		u.placement.WhileCordoned(u.view.nodesNamed(nodes), func() { deadlock = u.surestDeadlock(budget.Slack, slices.Clone(away), pods) })
		if deadlock != nil {
			hangs = append(hangs, BudgetDeadlock{budget, deadlock})
		}
	}
	for _, deadlock := range u.guardDeadlocks(nodes) {
		hangs = append(hangs, BudgetDeadlock{Deadlock: deadlock})
	}
	return hangs
}

// nodesNamed leaves out the nodes that the Snapshot lacks.
func (v *View) nodesNamed(names []string) []*cluster.Node {
	var nodes []*cluster.Node
	for _, name := range names {
		if node := v.Snapshot.Node(name); node != nil {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// AddSurgeNodes adds, and returns, a new node like each of these that the upgrade replaces.
func (u *Upgrade) AddSurgeNodes(nodes ...*cluster.Node) []*cluster.Node {
	var added []*cluster.Node
	for _, node := range nodes {
		if !u.view.Replaces(node) {
			continue
		}
		surge := u.view.replacementOf(node)
		u.placement.AddNode(surge)
		u.placement.Uncordon(surge)
		u.upgraded[surge.Name] = true
		added = append(added, surge)
	}
	return added
}

func (v *View) replacementOf(node *cluster.Node) *cluster.Node {
	surge := *node
	// No real node has a space in its name.
	surge.Name, surge.Labels = node.Name+" (new)", maps.Clone(node.Labels)
	for key, value := range surge.Labels {
		if value == node.Name || key == corev1.LabelHostname {
			surge.Labels[key] = surge.Name
		}
	}
	// The new node will run the same DaemonSets. A zero would stand for no limit.
	less := func(amount, taken int64) int64 { return max(amount-taken, min(amount, 1)) }
	for _, pod := range v.Snapshot.PodsOn(node.Name) {
		if !eviction.Drained(pod) {
			surge.Allocatable.MilliCPU = less(surge.Allocatable.MilliCPU, pod.Requests.MilliCPU)
			surge.Allocatable.Memory = less(surge.Allocatable.Memory, pod.Requests.Memory)
			surge.MaxPods = less(surge.MaxPods, 1)
		}
	}
	return &surge
}
