package disruption

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// effects says what the drain of a node does to each stateful pod on it. The
// node is nil if the Snapshot lacks it, and then nobody knows where pods go.
func (v *View) effects(node *cluster.Node, pods []Member, outages map[*cluster.Pod]bool) []finding.PodEffect {
	var effects []finding.PodEffect
	var rehearsal *placement.Rehearsal
	if node != nil {
		rehearsal = v.Placement.Rehearse(node)
	}
	for _, m := range pods {
		replica, wanted := m.Replica()
		var found []finding.Effect
		// Stateless pods are moved too, as they take room from the others.
		if rehearsal != nil && (wanted || !m.Workload.Stateful) {
			found = append(found, v.destination(rehearsal, node, m, replica))
		}
		if !wanted {
			continue
		}
		found = append(found, effectsOnGroups(m.Workload, replica, outages[m.Pod])...)
		for _, effect := range found {
			effects = append(effects, finding.PodEffect{Workload: m.Workload.Address, Pod: m.Name, Effect: effect})
		}
	}
	return effects
}

// destination moves a pod in the rehearsal, and says where that leaves it.
func (v *View) destination(rehearsal *placement.Rehearsal, node *cluster.Node, m Member, replica cluster.Replica) finding.Effect {
	successor := v.Placement.Successor(m.Namespace, replica)
	if m.Bare() {
		rehearsal.Evict(successor)
		return finding.EffectLost
	}
	obstacle := rehearsal.Move(successor).Obstacle
	switch {
	case m.Workload.Stateful && v.Losses(m.Workload, replica) != nil:
		return finding.EffectLost
	case v.certainty(successor, obstacle, node) == ComesBack:
		return finding.EffectMoves
	case v.Replaces(node):
		return finding.EffectMoves
	}
	return finding.EffectWaits
}

func effectsOnGroups(w *cluster.Workload, replica cluster.Replica, inOutage bool) []finding.Effect {
	var effects []finding.Effect
	alone := slices.ContainsFunc(w.GroupsOf(replica.Name), func(g *cluster.Group) bool { return g.Desired == 1 })
	if replica.Primary && replica.Healthy() && !alone {
		effects = append(effects, finding.EffectFailover)
	}
	if replica.Outdated() && !replica.Set.HoldsBack(replica.Ordinal) {
		effects = append(effects, finding.EffectUpdate)
	}
	if alone && replica.Healthy() {
		effects = append(effects, finding.EffectDowntime)
	}
	if inOutage {
		effects = append(effects, finding.EffectOutage)
	}
	return effects
}
