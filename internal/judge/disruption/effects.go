package disruption

import (
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// effects evicts some pods, and says what that does to the stateful ones.
func (u *Upgrade) effects(pods []Member, outages map[*cluster.Pod]bool) []v1.PodEffect {
	var effects []v1.PodEffect
	for _, m := range pods {
		replica, wanted := u.replicaOf(m)
		var found []v1.Effect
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
			effects = append(effects, v1.PodEffect{Workload: m.Workload.Address, Pod: m.Name, Effect: effect})
		}
	}
	return effects
}

// destination moves a pod in the rehearsal, and says where that leaves it.
func (v *View) destination(rehearsal *placement.Rehearsal, node *cluster.Node, m Member, replica cluster.Replica) v1.Effect {
	successor := v.Placement.Successor(m.Namespace, replica)
	if m.Bare() {
		rehearsal.Evict(successor)
		return v1.EffectLost
	}
	obstacle := rehearsal.Move(successor).Obstacle
	switch {
	case m.Workload.Stateful && v.Losses(m.Workload, replica) != nil:
		return v1.EffectLost
	case v.certainty(successor, obstacle, node) == ComesBack:
		return v1.EffectMoves
	case v.Replaces(node):
		return v1.EffectMoves
	}
	return v1.EffectWaits
}

func effectsOnGroups(w *cluster.Workload, replica cluster.Replica, inOutage bool) []v1.Effect {
	var effects []v1.Effect
	alone := slices.ContainsFunc(w.GroupsOf(replica.Name), func(g *cluster.Group) bool { return g.Desired == 1 })
	if replica.Primary && replica.Healthy() && !alone {
		effects = append(effects, v1.EffectFailover)
	}
	if replica.Outdated() && !replica.Set.HoldsBack(replica.Ordinal) {
		effects = append(effects, v1.EffectUpdate)
	}
	if alone && replica.Healthy() {
		effects = append(effects, v1.EffectDowntime)
	}
	if inOutage {
		effects = append(effects, v1.EffectOutage)
	}
	return effects
}
