package disruption

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// Upgrade is a cluster that imagined drains change, one wave of nodes after
// another. Each wave takes AddSurgeNodes, Drain and Finish, and no node is in two.
// An Upgrade is not safe for concurrent use, and leaves its View as it was.
//
// Members keep the Snapshot's pod however often they move. NodeOf says where they are.
type Upgrade struct {
	view      *View
	placement *placement.Rehearsal

	// successors stand in for the Snapshot's pods that have been evicted.
	successors map[*cluster.Pod]*cluster.Pod
	// primary has the pods that have gained that role, or lost it.
	primary map[*cluster.Pod]bool
	// residents holds what a drain would evict from each node that was asked about.
	residents map[string][]Member
	// upgraded has the nodes that no later wave drains, the surge nodes among them.
	upgraded map[string]bool

	// evicted are the pods of the wave under way, and pending those that wait for a node.
	evicted, pending []evictedPod
	// away has the evicted pods that each budget still waits for.
	away map[*Budget][]Stranded
	// atRisk are the groups whose fate depends on where the scheduler puts a member.
	atRisk groupsAtRisk

	work int
}

// evictedPod is a pod that a drain has taken from a node.
type evictedPod struct {
	Member
	// replica is the pod's place just before the eviction.
	replica   cluster.Replica
	successor placement.Candidate
	from      *cluster.Node
	lost      bool
	// recovers is false of a pod that was down for a reason of its own.
	recovers bool
}

// Upgrade starts from the cluster as it is. choose picks among the nodes that an
// evicted pod fits on, and may be nil.
func (v *View) Upgrade(choose func(placement.Candidate, *placement.Fit) *cluster.Node) *Upgrade {
	u := &Upgrade{
		view: v, placement: v.Placement.Rehearse(),
		successors: map[*cluster.Pod]*cluster.Pod{}, primary: map[*cluster.Pod]bool{},
		residents: map[string][]Member{}, upgraded: map[string]bool{}, away: map[*Budget][]Stranded{},
	}
	u.placement.Choose = choose
	return u
}

// Work counts the steps taken so far. Each is about as costly as finding one pod a node.
func (u *Upgrade) Work() int { return u.work }

// Upgraded reports whether a node is new, or has been through its wave.
func (u *Upgrade) Upgraded(node string) bool { return u.upgraded[node] }

// NodeOf returns the node that a pod is on now, or "".
func (u *Upgrade) NodeOf(m Member) string { return cmp.Or(u.successors[m.Pod], m.Pod).Node }

// PodsOn returns the pods that a drain of some nodes would evict now, by
// workload and name.
func (u *Upgrade) PodsOn(nodes ...string) []Member {
	var pods []Member
	for _, node := range nodes {
		pods = append(pods, u.Residents(node)...)
	}
	slices.SortFunc(pods, func(a, b Member) int { return cmp.Or(a.Workload.Compare(b.Workload.Ref), cmp.Compare(a.Name, b.Name)) })
	return pods
}

// Residents is PodsOn for one node, in no order. The caller must not change the result.
func (u *Upgrade) Residents(node string) []Member {
	pods, known := u.residents[node]
	if known {
		return pods
	}
	for _, pod := range u.view.Snapshot.PodsOn(node) {
		if w := u.view.WorkloadOf(pod); w != nil && eviction.Drained(pod) {
			pods = append(pods, Member{Pod: pod, Workload: w})
		}
	}
	u.residents[node] = pods
	return pods
}

// replicaNow returns one of the Snapshot's replicas as the drains have left it.
func (u *Upgrade) replicaNow(replica cluster.Replica) cluster.Replica {
	if primary, changed := u.primary[replica.Pod]; changed {
		replica.Primary = primary
	}
	if successor := u.successors[replica.Pod]; successor != nil {
		replica.Pod, replica.OnDownNode, replica.OnDeletedNode = successor, false, false
	}
	return replica
}

func (u *Upgrade) replicaOf(m Member) (replica cluster.Replica, wanted bool) {
	replica, wanted = m.Replica()
	return u.replicaNow(replica), wanted
}

func (u *Upgrade) serves(m Member) bool {
	replica, _ := u.replicaOf(m)
	return replica.Healthy()
}

// groupNow returns one of the Snapshot's groups as the drains have left it.
func (u *Upgrade) groupNow(g *cluster.Group) *cluster.Group {
	if len(u.successors) == 0 {
		return g
	}
	now := *g
	now.Members = make([]cluster.Replica, len(g.Members))
	for i, member := range g.Members {
		now.Members[i] = u.replicaNow(member)
	}
	return &now
}

func (u *Upgrade) cordon(nodes []string) {
	for _, node := range u.view.nodesNamed(nodes) {
		u.placement.Cordon(node)
	}
}

// evict moves a pod if it has somewhere to go. Finish takes the outcome in.
func (u *Upgrade) evict(m Member, replica cluster.Replica, node *cluster.Node) v1.Effect {
	u.work++
	effect := u.view.destination(u.placement, node, m, replica)
	u.evicted = append(u.evicted, evictedPod{
		Member: m, replica: replica, successor: u.view.Placement.Successor(m.Namespace, replica), from: node,
		lost:     effect == v1.EffectLost,
		recovers: replica.Pod.Healthy() || replica.Pod.Terminating() || node.Down || u.view.DrainUnderWay(node),
	})
	return effect
}

// Finish ends the wave that Drain began. Its nodes come back, or go for good, and
// the pods that waited for them start.
func (u *Upgrade) Finish(nodes ...*cluster.Node) {
	if u.view.Nodes.AnyDraining && len(u.successors) == 0 {
		u.pending = u.evictedBeforehand()
	}
	for _, node := range nodes {
		u.residents[node.Name], u.upgraded[node.Name] = nil, true
		if u.view.Replaces(node) {
			u.placement.RemoveNode(node)
		} else {
			u.placement.Uncordon(node)
		}
	}
	waiting := u.pending
	u.pending = nil
	for _, pod := range slices.Concat(waiting, u.evicted) {
		u.settle(pod)
	}
	for _, pod := range u.evicted {
		if pod.replica.Primary {
			u.failOver(pod.Member)
		}
	}
	u.evicted = nil
}

// evictedBeforehand returns the replicas that a real drain has left waiting for its node.
func (u *Upgrade) evictedBeforehand() []evictedPod {
	var pods []evictedPod
	for _, w := range u.view.Workloads {
		for _, replica := range w.Replicas {
			unscheduled := replica.Pod != nil && replica.Pod.Unscheduled()
			if unscheduled && u.view.Placement.WaitsForCordon(w.Namespace, replica) {
				successor := u.view.Placement.Successor(w.Namespace, replica)
				pods = append(pods, evictedPod{Member: Member{Pod: replica.Pod, Workload: w}, replica: replica, successor: successor, recovers: true})
			}
		}
	}
	return pods
}

// settle records what has become of an evicted pod once a wave is over.
func (u *Upgrade) settle(pod evictedPod) {
	// The successor is on its set's latest revision, and is not being deleted.
	next := *pod.replica.Pod
	next.Labels, next.Scheduling = pod.successor.Labels, pod.successor.Scheduling
	next.Node, next.Phase, next.ReadyCondition, next.Deletion = "", corev1.PodRunning, false, nil
	u.successors[pod.Pod] = &next

	var node *cluster.Node
	if pod.lost {
		u.placement.Evict(pod.successor)
	} else {
		node = u.schedule(pod)
	}
	switch {
	case node != nil:
		next.Node, next.ReadyCondition = node.Name, pod.recovers
		u.residents[node.Name] = append(u.Residents(node.Name), pod.Member)
	case pod.lost:
	case pod.from != nil && u.view.poolGrows(pod.successor, pod.from):
		// An autoscaler adds a node for it, which needs no upgrade.
		next.ReadyCondition = pod.recovers
	default:
		u.pending = append(u.pending, pod)
	}
	u.countUnderBudget(pod, next.ReadyCondition)
	u.noteRisk(pod)
}

// schedule returns the node that the drain moved a pod to. One that had to wait
// goes back to its own node if it can. The result is nil for one that fits nowhere.
func (u *Upgrade) schedule(pod evictedPod) *cluster.Node {
	node := u.placement.NodeOf(pod.successor)
	// A pod that tolerates a cordon may have landed on a node that has now gone.
	removed := node != nil && u.upgraded[node.Name] && u.view.Snapshot.Node(node.Name) != nil && u.view.Replaces(node)
	if node != nil && !removed {
		return node
	}
	u.work++
	if pod.from != nil && u.placement.Return(pod.successor, pod.from) == placement.NoObstacle {
		u.placement.Bind(pod.successor, pod.from)
	} else {
		u.placement.Move(pod.successor)
	}
	return u.placement.NodeOf(pod.successor)
}

// countUnderBudget keeps track of the pods that a budget counted and has lost.
func (u *Upgrade) countUnderBudget(pod evictedPod, ready bool) {
	budget := u.view.BudgetOf(pod.Pod)
	if budget == nil || !eviction.Counts(pod.Pod) {
		return
	}
	u.away[budget] = slices.DeleteFunc(u.away[budget], func(s Stranded) bool { return s.Name == pod.replica.Name })
	if !ready {
		u.away[budget] = append(u.away[budget], Stranded{MissingReplica: MissingReplica{pod.replica, pod.Workload}, Successor: pod.successor})
	}
}

// failOver hands a primary's role to a peer that stayed, on an upgraded node if
// there is one. The system may choose another. With no such peer the role stays.
func (u *Upgrade) failOver(primary Member) {
	var heir *cluster.Pod
	for _, g := range primary.Workload.GroupsOf(primary.Name) {
		for _, member := range g.Members {
			now := u.replicaNow(member)
			left := slices.ContainsFunc(u.evicted, func(e evictedPod) bool { return e.Pod == member.Pod })
			onlyVotes := !now.HoldsData && g.HasClaims()
			if left || onlyVotes || now.Primary || !now.Healthy() {
				continue
			}
			if heir == nil || u.upgraded[now.Node()] {
				heir = member.Pod
			}
		}
	}
	if heir != nil {
		u.primary[primary.Pod], u.primary[heir] = false, true
	}
}
