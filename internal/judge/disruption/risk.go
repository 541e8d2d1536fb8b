package disruption

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// Risk is an outage that comes about if the scheduler has put evicted members of
// a group on the nodes of a later wave.
type Risk struct {
	Workload *cluster.Workload
	Group    *cluster.Group
	// Together are the members that would be down at one time.
	Together []cluster.Replica
}

// groupsAtRisk are those that have had a member evicted, and that no
// PodDisruptionBudget keeps up wherever its members are.
type groupsAtRisk struct {
	// unreported are in the order of their first evictions.
	unreported []*groupAtRisk
	of         map[*cluster.Group]*groupAtRisk
}

type groupAtRisk struct {
	workload *cluster.Workload
	group    *cluster.Group
	// confines has, for each member in turn, the sets that its node must be in. It
	// is nil for one that has not been evicted.
	confines [][]*placement.NodeSet
	// spares is how many members may go, whichever they are.
	spares int
	// mayShareNode is false while anti-affinity keeps each evicted member from its peers.
	mayShareNode bool
}

// noteRisk remembers that a pod may be elsewhere than the rehearsal has it.
func (u *Upgrade) noteRisk(pod evictedPod) {
	if !knowsGroups(pod.Workload) {
		return
	}
	for _, g := range pod.Workload.GroupsOf(pod.replica.Name) {
		now := u.groupNow(g)
		healthy := slices.DeleteFunc(slices.Clone(now.Members), func(r cluster.Replica) bool { return !r.Healthy() })
		if g.Desired < 2 || u.staysUpWithout(pod.Workload, now, healthy) {
			continue
		}
		risk := u.atRisk.add(pod.Workload, g)
		i := slices.IndexFunc(g.Members, func(r cluster.Replica) bool { return r.Name == pod.replica.Name })
		risk.confines[i], risk.spares = u.view.confinesOf(pod.successor), spares(now, healthy)
		risk.mayShareNode = risk.mayShareNode || !u.view.keepsApart(pod.successor, g)
	}
}

func (v *View) confinesOf(pod placement.Candidate) []*placement.NodeSet {
	var sets []*placement.NodeSet
	for _, volume := range pod.Volumes {
		if !volume.Reach.IsZero() {
			sets = append(sets, v.Placement.Reach(volume.Reach))
		}
	}
	return append(sets, v.Placement.Eligible(pod.Scheduling.Nodes))
}

// spares counts the healthy members that a group can lose in the worst order.
func spares(g *cluster.Group, healthy []cluster.Replica) int {
	down := cluster.Down(g.Members)
	for count, member := range acrossDomains(healthy) {
		down = append(down, member)
		if !g.UpWithout(down) {
			return count
		}
	}
	return len(healthy)
}

func (a *groupsAtRisk) add(w *cluster.Workload, g *cluster.Group) *groupAtRisk {
	if a.of == nil {
		a.of = map[*cluster.Group]*groupAtRisk{}
	}
	if a.of[g] == nil {
		a.of[g] = &groupAtRisk{workload: w, group: g, confines: make([][]*placement.NodeSet, len(g.Members))}
		a.unreported = append(a.unreported, a.of[g])
	}
	return a.of[g]
}

func (u *Upgrade) staysUpWithout(w *cluster.Workload, g *cluster.Group, leaving []cluster.Replica) bool {
	return g.UpWithout(append(cluster.Down(g.Members), u.view.downTogether(w, g, leaving)...))
}

// keepsApart reports whether anti-affinity keeps a member off the node of each of
// its peers. The Snapshot's places will do, as the rules move with the pods.
func (v *View) keepsApart(member placement.Candidate, g *cluster.Group) bool {
	if member.Scheduling.Peers.IsZero() {
		return false
	}
	fit := v.Placement.Fit(member)
	return !slices.ContainsFunc(g.Members, func(peer cluster.Replica) bool {
		node := v.Snapshot.Node(peer.Node())
		return peer.Name != member.Name && node != nil && !fit.Meets(placement.AntiAffinity, node)
	})
}

// Risks returns the groups that a drain of some nodes could take down, given the
// worst that the scheduler may have done with the members evicted so far. It
// returns a group only for the first such wave.
func (u *Upgrade) Risks(nodes ...string) []Risk {
	var risks []Risk
	u.atRisk.unreported = slices.DeleteFunc(u.atRisk.unreported, func(at *groupAtRisk) bool {
		if !at.mayBeOn(nodes) {
			return false
		}
		u.work++
		g := u.groupNow(at.group)
		leaving := at.worstCase(g, nodes)
		if len(leaving) < 2 || u.staysUpWithout(at.workload, g, leaving) {
			return false
		}
		risks = append(risks, Risk{at.workload, at.group, u.view.downTogether(at.workload, g, leaving)})
		return true
	})
	return risks
}

// mayBeOn reports whether some nodes could hold more members than the group can
// spare, an evicted one among them. It is asked of every group in every wave.
func (at *groupAtRisk) mayBeOn(nodes []string) bool {
	mostSpared := max(at.spares, 1)
	if len(nodes) <= mostSpared && !at.mayShareNode {
		return false
	}
	evicted, stayed := 0, 0
	for i := range at.group.Members {
		member := &at.group.Members[i]
		wasEvicted := at.confines[i] != nil
		if wasEvicted && anyWithin(nodes, at.confines[i]) {
			evicted++
		}
		if !wasEvicted && member.Pod != nil && slices.Contains(nodes, member.Pod.Node) {
			stayed++
		}
	}
	return evicted > 0 && evicted+stayed > mostSpared
}

// worstCase returns the most members that can be on some nodes.
func (at *groupAtRisk) worstCase(g *cluster.Group, nodes []string) []cluster.Replica {
	var leaving []cluster.Replica
	for i, member := range g.Members {
		wasEvicted := at.confines[i] != nil
		mayBeThere := slices.Contains(nodes, member.Node()) || (wasEvicted && anyWithin(nodes, at.confines[i]))
		if member.Healthy() && mayBeThere {
			leaving = append(leaving, member)
		}
	}
	if !at.mayShareNode && len(leaving) > len(nodes) {
		return acrossDomains(leaving)[:len(nodes)]
	}
	return leaving
}

// anyWithin reports whether one of some nodes is in all of some sets.
func anyWithin(nodes []string, sets []*placement.NodeSet) bool {
	return slices.ContainsFunc(nodes, func(node string) bool {
		return !slices.ContainsFunc(sets, func(set *placement.NodeSet) bool { return !set.Has(node) })
	})
}
