package disruption

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// GuardDeadlocks returns the drains in which the guard would wait for a member
// that has nowhere to go, in the order of their nodes. The workload must be one
// that it Guards.
func (v *View) GuardDeadlocks(w *cluster.Workload, g *cluster.Group) []*Deadlock {
	var all []Member
	var missing []MissingReplica
	for _, member := range g.Members {
		if member.Node() != "" && v.evicts(member.Pod) {
			all = append(all, Member{Pod: member.Pod, Workload: w})
		}
		if !member.Healthy() {
			missing = append(missing, MissingReplica{member, w})
		}
	}
	var deadlocks []*Deadlock
	evicted := v.evictedAlready(missing)
	for _, residents := range byNode(all) {
		node := v.Snapshot.Node(residents[0].Node)
		deadlock := v.deadlockAlone(node, guardSlack(g, evicted[node], residents), evicted[node], residents)
		if deadlock != nil {
			deadlocks = append(deadlocks, deadlock)
		}
	}
	return deadlocks
}

// guardDeadlocks is GuardDeadlocks for a wave, after the earlier ones have moved pods.
func (u *Upgrade) guardDeadlocks(nodes []string) []*Deadlock {
	if len(u.view.enforcingGuards()) == 0 {
		return nil
	}
	var deadlocks []*Deadlock
	for w, pods := range ByWorkload(u.PodsOn(nodes...)) {
		for i := range w.Groups {
			g := &w.Groups[i]
			residents, away := u.guarded(g, pods), u.lostFrom(w, g)
			slack := guardSlack(g, away, residents)
			if len(residents) == 0 || len(residents)+len(away) <= slack {
				continue
			}
			var deadlock *Deadlock
			u.placement.WhileCordoned(u.view.nodesNamed(nodes), func() { deadlock = u.surestDeadlock(slack, away, residents) })
			if deadlock != nil {
				deadlocks = append(deadlocks, deadlock)
			}
		}
	}
	return deadlocks
}

// GuardTurns is in how many turns the guard lets some pods of one workload go.
func (u *Upgrade) GuardTurns(w *cluster.Workload, pods []Member) int {
	turns := 1
	for i := range w.Groups {
		residents := u.guarded(&w.Groups[i], pods)
		atOnce := guardSlack(&w.Groups[i], nil, residents)
		turns = max(turns, (len(residents)+atOnce-1)/atOnce)
	}
	return turns
}

// guarded returns those of some pods that the guard holds back for a group's sake.
func (u *Upgrade) guarded(g *cluster.Group, pods []Member) []Member {
	return slices.DeleteFunc(slices.Clone(pods), func(m Member) bool {
		return !u.view.guardsOn(m.Workload, u.NodeOf(m)) || !g.Has(m.Name) || !u.serves(m)
	})
}

// lostFrom returns the members that an earlier wave evicted, and that have not come back.
func (u *Upgrade) lostFrom(w *cluster.Workload, g *cluster.Group) []Stranded {
	var away []Stranded
	for _, member := range g.Members {
		now := u.replicaNow(member)
		if member.Healthy() && !now.Healthy() {
			away = append(away, Stranded{MissingReplica: MissingReplica{now, w}, Successor: u.view.Placement.Successor(w.Namespace, now)})
		}
	}
	return away
}

// guardSlack is how many of some members the guard lets be away, in whatever
// order they ask. Where a domain may go together, that is one unless all share it.
func guardSlack(g *cluster.Group, evicted []Stranded, residents []Member) int {
	var members []cluster.Replica
	for _, s := range evicted {
		members = append(members, s.Replica)
	}
	for _, m := range residents {
		replica, _ := m.Replica()
		members = append(members, replica)
	}
	members = acrossDomains(members)
	slack := 1
	for slack < len(members) && g.MayBeDownTogether(members[:slack+1]) {
		slack++
	}
	return slack
}
