package disruption

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// effects evicts some pods, and says what that does to the stateful ones.
func (u *Upgrade) effects(pods []Member, outages map[*cluster.Pod]bool) []finding.PodEffect {
	var effects []finding.PodEffect
	for _, m := range pods {
		replica, wanted := u.replicaOf(m)
		var found []finding.Effect
		// Nobody knows where the pods go from a node that the Snapshot lacks.
		node := u.view.Snapshot.Node(replica.Pod.Node)
		// Stateless pods are moved too, as they take room from the others.
		if node != nil && (wanted || !m.Workload.Stateful) {
			found = append(found, u.evict(m, replica, node))
		}
		if !wanted {
			continue
		}
		found = append(found, effectsOnGroups(m.Workload, replica, outages[replica.Pod])...)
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
