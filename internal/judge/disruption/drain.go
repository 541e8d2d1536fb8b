package disruption

import (
	"fmt"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
)

// Drain is what the rehearsal of a drain shows.
type Drain struct {
	Refusals []Refusal
	Effects  []v1.PodEffect
	// Serving has the workloads that have a healthy pod on the nodes.
	Serving map[v1.Workload]bool
}

// Refusal is a reason not to drain a node, in the name of the check whose
// waivers and settings apply to it.
type Refusal struct {
	Check string
	finding.Observation
}

// Drain rehearses the drain of a node in the cluster as it is.
func (v *View) Drain(node string) Drain { return v.Upgrade(nil).Drain(node) }

// Drain rehearses the drain of some nodes together. The evictions arrive at
// once, and PodDisruptionBudgets hold some back. Whether one would hold them for
// ever is for Deadlocks and the budget's own figures to say.
func (u *Upgrade) Drain(nodes ...string) Drain {
	drain := Drain{Serving: map[v1.Workload]bool{}}
	pods := u.PodsOn(nodes...)
	outages := map[*cluster.Pod]bool{}
	seen := map[*cluster.Workload]bool{}
	for _, m := range pods {
		w := m.Workload
		drain.Serving[w.Address] = drain.Serving[w.Address] || u.serves(m)
		if seen[w] || !knowsGroups(w) {
			continue
		}
		seen[w] = true
		for i := range w.Groups {
			refusals, outage := u.view.rehearseGroup(w, u.groupNow(&w.Groups[i]), nodes)
			drain.Refusals = append(drain.Refusals, refusals...)
			for _, replica := range outage {
				outages[replica.Pod] = true
			}
		}
	}
	u.cordon(nodes)
	drain.Effects = u.effects(pods, outages)
	return drain
}

// knowsGroups is false of a workload that the checks report as not judged.
func knowsGroups(w *cluster.Workload) bool {
	return !w.Lacks(cluster.PartSets | cluster.PartPods | cluster.PartGroups)
}

// leavingOf returns the healthy members of a group that a drain of some nodes evicts.
func leavingOf(g *cluster.Group, nodes []string) []cluster.Replica {
	var leaving []cluster.Replica
	for _, member := range g.Members {
		if slices.Contains(nodes, member.Node()) && member.Healthy() && eviction.Drained(member.Pod) {
			leaving = append(leaving, member)
		}
	}
	return leaving
}

// rehearseGroup returns why a group's members on some nodes may not go, and those
// of them whose going would take the group down.
func (v *View) rehearseGroup(w *cluster.Workload, g *cluster.Group, nodes []string) (refusals []Refusal, outage []cluster.Replica) {
	leaving := leavingOf(g, nodes)
	// The only replica has no peer to wait for. Its downtime is an effect.
	if leaving == nil || g.Desired < 2 {
		return nil, nil
	}
	node, together := leaving[0].Node(), v.downTogether(w, g, leaving)
	// The two refusals are independent, so that waiving one leaves the other.
	if !g.UpWithout(together) {
		refusals = append(refusals, refuseCrowd(w, g, node, together))
		outage = together
	}
	if wait := v.waitFor(g, together); wait != nil {
		refusals = append(refusals, refuseUntil(w, wait, node))
		if !g.UpWithout(append(cluster.Down(g.Members), together...)) {
			outage = together
		}
	}
	return refusals, outage
}

// downTogether returns the most harmful choice of a node's members that can be
// down at one time, under their PodDisruptionBudgets and the guard.
func (v *View) downTogether(w *cluster.Workload, g *cluster.Group, leaving []cluster.Replica) []cluster.Replica {
	together := v.budgetsLet(g, leaving)
	if len(together) > 1 && v.guardsOn(w, together[0].Node()) {
		return guardLets(g, together)
	}
	return together
}

// budgetsLet is downTogether without the guard. Each PodDisruptionBudget lets
// only so many of its pods be down.
func (v *View) budgetsLet(g *cluster.Group, leaving []cluster.Replica) []cluster.Replica {
	// Without a drain there is no eviction for a budget to hold back.
	if len(leaving) < 2 || g.Settles || !v.Platform(leaving[0].Node()).Drains() {
		return leaving
	}
	var together []cluster.Replica
	evicted := map[*Budget]int{}
	for _, member := range acrossDomains(leaving) {
		budget := v.BudgetOf(member.Pod)
		// An operator that gets pods past a closed budget takes them one at a time.
		if budget != nil && evicted[budget] >= max(budget.Slack, budget.DisruptionsAllowed, 1) {
			continue
		}
		evicted[budget]++
		together = append(together, member)
	}
	return together
}

// acrossDomains puts one member of each rack or zone ahead of the rest.
func acrossDomains(members []cluster.Replica) []cluster.Replica {
	var first, rest []cluster.Replica
	seen := map[string]bool{}
	for _, member := range members {
		if seen[member.Domain] {
			rest = append(rest, member)
		} else {
			first = append(first, member)
		}
		seen[member.Domain] = true
	}
	return append(first, rest...)
}

// StaysUp reports whether a group would come through the drain of a node that
// holds these members: a budget or the guard lets them leave in turn, and they can
// come up elsewhere.
func (v *View) StaysUp(w *cluster.Workload, g *cluster.Group, node string, members []cluster.Replica) bool {
	if g.UpWithout(members) {
		return true
	}
	if !g.UpWithout(v.downTogether(w, g, members)) {
		return false
	}
	isHere := func(deadlock *Deadlock) bool { return deadlock.Node.Name == node }
	if v.Guards(w) && slices.ContainsFunc(v.GuardDeadlocks(w, g), isHere) {
		return false
	}
	return !slices.ContainsFunc(members, func(member cluster.Replica) bool {
		budget := v.BudgetOf(member.Pod)
		return budget != nil && (budget.Slack <= 0 || v.deadlockOn(budget, v.Snapshot.Node(node)) != nil)
	})
}

// CrowdReason returns the reason under which a node's share of a group is
// reported. elsewhere is whether any member is on another node.
func CrowdReason(g *cluster.Group, onNode int, elsewhere bool) v1.Reason {
	if elsewhere && 2*onNode >= g.Desired {
		return finding.MajorityOnOneNode
	}
	return finding.WorkloadSinglePointOfFailure
}

func refuseCrowd(w *cluster.Workload, g *cluster.Group, node string, together []cluster.Replica) Refusal {
	onNode, elsewhere := 0, false
	for _, member := range g.Members {
		if member.Node() == node {
			onNode++
		} else if member.Node() != "" {
			elsewhere = true
		}
	}
	o := finding.Observation{Workload: w.Address, Reason: CrowdReason(g, onNode, elsewhere), Nodes: []string{node}}
	o.Message = fmt.Sprintf("Draining node %s takes %d of the %d replicas%s down at once, and the group %s.",
		node, len(together), g.Desired, g.Of(), g.DescribeNeed())
	for _, member := range together {
		o.Evidence = append(o.Evidence, fmt.Sprintf("pod %s is on node %s", member.Name, node))
	}
	o.Remedy = finding.Advise("Move a replica to another node first, adding a node that suits it if there is none:",
		finding.Command("holdpoint", "explain", string(o.Reason))).
		Then("Or accept the outage:", finding.Command("holdpoint", "waive", w.Address.String(), "--reason", string(o.Reason), "--for", "4h", "--why", "REASON"))
	return Refusal{finding.CheckSpread, o}
}

func refuseUntil(w *cluster.Workload, wait *Wait, node string) Refusal {
	o := finding.Observation{
		Workload: w.Address, Reason: finding.ReplicaUnavailable, Nodes: []string{node},
		Replicas: wait.peerNames(), Evidence: wait.Lines(), Remedy: wait.remedy(w.Namespace),
	}
	o.Message = fmt.Sprintf("Only %d of the %d replicas%s are up and staying, so draining node %s would take down one more.",
		len(wait.Group.Members)-len(wait.Peers), wait.Group.Desired, wait.Group.Of(), node)
	return Refusal{finding.CheckRollout, o}
}
