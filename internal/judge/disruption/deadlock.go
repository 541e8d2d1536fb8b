package disruption

import (
	"cmp"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// Certainty is how sure it is that an evicted pod stays away.
type Certainty int

// The certainties, least first.
const (
	ComesBack Certainty = iota
	// MayComeBack needs what cannot be seen: a surge node, or preemption.
	MayComeBack
	// AwaitsOtherNode comes back when another node's drain is over.
	AwaitsOtherNode
	StaysAway
)

// Stranded is a pod that would have nowhere to go.
type Stranded struct {
	MissingReplica
	Successor placement.Candidate
	Obstacle  placement.Obstacle
}

// Deadlock is a drain that would spend a budget on pods that have nowhere to
// go, and then wait for them.
type Deadlock struct {
	Node      *cluster.Node
	Certainty Certainty
	Stranded  []Stranded
	// Begun is true when some of the stranded pods have been evicted already.
	Begun bool
	// Left are the pods that stay on the node.
	Left []Member
}

// Deadlocks returns those that a budget would cause, in the order of their nodes.
func (v *View) Deadlocks(b *Budget) []*Deadlock {
	if b.Slack <= 0 {
		return nil
	}
	evicted := v.evictedAlready(b.Missing)
	// The usual budget has too few pods on any node to be spent there.
	if len(b.Members) <= b.Slack && evicted == nil {
		return nil
	}
	var deadlocks []*Deadlock
	for _, residents := range byNode(b.evictedByDrain(Member.keepsItsPlace)) {
		node := v.Snapshot.Node(residents[0].Node)
		if deadlock := v.deadlockAlone(node, b.Slack, evicted[node], residents); deadlock != nil {
			deadlocks = append(deadlocks, deadlock)
		}
	}
	return deadlocks
}

func (v *View) deadlockOn(b *Budget, node *cluster.Node) *Deadlock {
	residents := b.evictedByDrain(func(m Member) bool { return node != nil && m.Node == node.Name && m.keepsItsPlace() })
	return v.deadlockAlone(node, b.Slack, v.evictedAlready(b.Missing)[node], residents)
}

// deadlockAlone is surestDeadlock for one node of the cluster as it is.
func (v *View) deadlockAlone(node *cluster.Node, slack int, evicted []Stranded, residents []Member) *Deadlock {
	if node == nil || len(residents)+len(evicted) <= slack {
		return nil
	}
	u := v.Upgrade(nil)
	u.cordon([]string{node.Name})
	return u.surestDeadlock(slack, evicted, residents)
}

func byNode(members []Member) [][]Member {
	slices.SortStableFunc(members, func(a, b Member) int { return cmp.Compare(a.Node, b.Node) })
	var runs [][]Member
	for start, end := 0, 0; start < len(members); start = end {
		for end < len(members) && members[end].Node == members[start].Node {
			end++
		}
		runs = append(runs, members[start:end])
	}
	return runs
}

// evictedAlready returns, by cordoned node, the replicas that wait for that
// node and no other.
func (v *View) evictedAlready(replicas []MissingReplica) map[*cluster.Node][]Stranded {
	if !v.Nodes.AnyDraining {
		return nil
	}
	var evicted map[*cluster.Node][]Stranded
	for _, missing := range replicas {
		nothingToGoBy := missing.Pod == nil && missing.Set == nil
		if missing.Node() != "" || nothingToGoBy {
			continue
		}
		successor := v.Placement.Successor(missing.Workload.Namespace, missing.Replica)
		outlook := v.Placement.Fit(successor).Outlook()
		if outlook.Obstacle != placement.Cordoned || outlook.Count > 1 || v.poolGrows(successor, outlook.Node) {
			continue
		}
		if evicted == nil {
			evicted = map[*cluster.Node][]Stranded{}
		}
		elsewhere := v.Placement.Rehearse(outlook.Node).Fit(successor).Outlook()
		evicted[outlook.Node] = append(evicted[outlook.Node], Stranded{missing, successor, elsewhere.Obstacle})
	}
	return evicted
}

// poolGrows reports whether an autoscaler would add a node for a pod that leaves one.
func (v *View) poolGrows(c placement.Candidate, from *cluster.Node) bool {
	return v.Placement.Elastic(c) && v.Placement.SuitsNewNode(c, from)
}

// departure is a pod about to be evicted.
type departure struct {
	member Member
	from   *cluster.Node
	Stranded
	// turn orders the evictions, earliest first.
	turn int
}

// surestDeadlock returns the most certain deadlock that evicting some pods from
// their cordoned nodes can end in, or nil. It leaves the pods where they were.
func (u *Upgrade) surestDeadlock(slack int, evicted []Stranded, residents []Member) *Deadlock {
	departures := u.worstOrder(residents)
	var surest *Deadlock
	for certainty := MayComeBack; certainty <= StaysAway; certainty++ {
		deadlock := &Deadlock{Certainty: certainty, Stranded: slices.Clip(evicted), Begun: len(evicted) > 0}
		if !u.endsIn(deadlock, slack, departures) {
			break
		}
		surest = deadlock
	}
	return surest
}

// worstOrder puts the pods that are down first, as the budget does not hold
// them, and then the least likely to come back. A drain asks for all its
// evictions at once, so any order can happen.
func (u *Upgrade) worstOrder(residents []Member) []departure {
	departures := make([]departure, len(residents))
	for i, m := range residents {
		node := u.view.Snapshot.Node(u.NodeOf(m))
		stranded, certainty := u.evictAlone(m, node)
		departures[i] = departure{member: m, from: node, Stranded: stranded}
		if eviction.Counts(m.Pod) {
			departures[i].turn = 1 + int(StaysAway-certainty)
		}
	}
	slices.SortStableFunc(departures, func(a, b departure) int { return a.turn - b.turn })
	return departures
}

// EvictAlone says what would keep a pod from another node if it were the first
// to leave its own, and how surely.
func (v *View) EvictAlone(m Member, node *cluster.Node) (Stranded, Certainty) {
	u := v.Upgrade(nil)
	u.cordon([]string{node.Name})
	return u.evictAlone(m, node)
}

func (u *Upgrade) evictAlone(m Member, node *cluster.Node) (Stranded, Certainty) {
	u.work++
	replica, _ := u.replicaOf(m)
	s := Stranded{MissingReplica: MissingReplica{replica, m.Workload}, Successor: u.view.Placement.Successor(m.Namespace, replica)}
	s.Obstacle = u.placement.Fit(s.Successor).Outlook().Obstacle
	return s, u.view.certaintyOf(m, s, node)
}

// endsIn evicts the pods in turn, and reports whether some are left. Pods that
// are less certain to stay away than the deadlock asks are taken to come back.
func (u *Upgrade) endsIn(deadlock *Deadlock, slack int, departures []departure) bool {
	moved := 0
	defer func() {
		for _, undone := range departures[:moved] {
			u.placement.Bind(undone.Successor, undone.from)
		}
	}()
	for i, next := range departures {
		if len(deadlock.Stranded) >= slack && eviction.Counts(next.member.Pod) {
			deadlock.Node = next.from
			for _, left := range departures[i:] {
				deadlock.Left = append(deadlock.Left, left.member)
			}
			return true
		}
		// Where the last pod goes makes no difference to this drain.
		if i == len(departures)-1 {
			break
		}
		moved, u.work = moved+1, u.work+1
		next.Obstacle = u.placement.Move(next.Successor).Obstacle
		if u.view.certaintyOf(next.member, next.Stranded, next.from) >= deadlock.Certainty {
			deadlock.Stranded = append(deadlock.Stranded, next.Stranded)
		}
	}
	return false
}

func (v *View) certaintyOf(m Member, s Stranded, from *cluster.Node) Certainty {
	if m.Bare() {
		return StaysAway
	}
	return v.certainty(s.Successor, s.Obstacle, from)
}

// certainty weighs the obstacle that keeps a pod off every node but the one it leaves.
func (v *View) certainty(successor placement.Candidate, obstacle placement.Obstacle, from *cluster.Node) Certainty {
	switch {
	case obstacle == placement.NoObstacle, v.poolGrows(successor, from):
		return ComesBack
	case obstacle == placement.NotReady && !v.Nodes.AnyReady:
		// Where no node is Ready, the nodes are manifests without a status.
		return ComesBack
	case obstacle == placement.Cordoned:
		return AwaitsOtherNode
	case obstacle == placement.NoRoom, v.Replaces(from) && v.Placement.SuitsNewNode(successor, from):
		return MayComeBack
	}
	return StaysAway
}
