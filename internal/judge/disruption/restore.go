package disruption

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// Restore ends the drain of some nodes of an Upgrade. They come back, or go for good,
// and the pods that waited for them start.
func (w *World) Restore(nodes ...*cluster.Node) {
	for _, node := range nodes {
		w.residents[node.Name], w.upgraded[node.Name] = nil, true
		w.endDrainOf(node)
	}
	w.dropNominations()
	evicted, all := w.evicted, slices.Concat(w.pending, w.evicted)
	w.evicted, w.pending = nil, nil
	w.stopWaitingFor(all)
	for _, d := range all {
		if d.wanted {
			w.restart(d)
		}
	}
	for _, d := range evicted {
		if d.Primary && !d.Fixed {
			w.failOver(d, evicted)
		}
	}
}

// endDrainOf lets a replaced node stand in for its successor outside an Upgrade, which alone adds surge nodes.
func (w *World) endDrainOf(node *cluster.Node) {
	if w.planned != nil && w.view.Replaces(node) {
		w.placement.RemoveNode(node)
	} else {
		w.placement.Uncordon(node)
	}
}

// dropNominations lets the pods that waited for room choose among all the nodes again.
func (w *World) dropNominations() {
	for _, d := range w.evicted {
		if d.Obstacle == placement.NoRoom {
			w.placement.Evict(d.Successor)
		}
	}
}

// restart records what has become of an evicted pod once a drain is over.
func (w *World) restart(d *Departure) {
	// The successor is on its set's latest revision, and is not being deleted.
	next := &cluster.Pod{}
	if d.Pod != nil {
		*next = *d.Pod
	}
	next.Name, next.Labels, next.Scheduling = d.Name, d.Successor.Labels, d.Successor.Scheduling
	next.Node, next.Phase, next.ReadyCondition, next.Deletion = "", corev1.PodRunning, false, nil
	w.successors[d.key()] = next

	isLost := d.losses != nil || d.bare()
	var node *cluster.Node
	if isLost {
		w.placement.Evict(d.Successor)
	} else {
		node = w.schedule(d)
	}
	// A pod that was down for a reason of its own stays down.
	recovers := d.Earlier || d.Pod.Healthy() || d.Pod.Terminating() || (d.From != nil && (d.From.Down || w.view.DrainUnderWay(d.From)))
	switch {
	case node != nil:
		next.Node, next.ReadyCondition = node.Name, recovers
		if d.member.Pod != nil {
			w.residents[node.Name] = append(slices.Clip(w.Residents(node.Name)), d.member)
		}
	case !isLost && d.From != nil && w.view.poolGrows(d.Successor, d.From):
		// An autoscaler adds a node for it, which needs no upgrade.
		next.ReadyCondition = recovers
	default:
		away := *d
		away.Earlier, away.Certainty = true, max(d.Certainty, MayComeBack)
		if isLost {
			away.Certainty = StaysAway
		} else {
			w.pending = append(w.pending, &away)
		}
		if d.serves {
			w.leave(&away)
		}
	}
}

// schedule returns the node that the drain moved a pod to. One that had to wait
// goes back to its own node if it can. The result is nil for one that fits nowhere.
func (w *World) schedule(d *Departure) *cluster.Node {
	node := w.placement.NodeOf(d.Successor)
	// A pod that tolerates a cordon may have landed on a node that has now gone.
	removed := node != nil && w.upgraded[node.Name] && w.view.Replaces(node)
	if node != nil && !removed {
		return node
	}
	w.work++
	if d.From != nil && w.upgraded[d.From.Name] && w.placement.Fit(d.Successor).On(d.From) == placement.NoObstacle {
		w.placement.Bind(d.Successor, d.From)
	} else {
		w.placement.Move(d.Successor)
	}
	return w.placement.NodeOf(d.Successor)
}

// failOver hands a primary's role to a peer that stayed, on an upgraded node if
// there is one. The system may choose another. With no such peer the role stays.
func (w *World) failOver(primary *Departure, evicted []*Departure) {
	var heir string
	for _, g := range primary.Workload.GroupsOf(primary.Name) {
		for _, member := range g.Members {
			now := w.now(primary.Workload, member)
			left := slices.ContainsFunc(evicted, func(d *Departure) bool { return d.key() == podKey{primary.Workload, member.Name} })
			onlyVotes := !now.HoldsData && g.HasClaims()
			if !left && !onlyVotes && !now.Primary && now.Healthy() && (heir == "" || w.Upgraded(now.Node())) {
				heir = member.Name
			}
		}
	}
	if heir != "" {
		w.primary[primary.key()] = false
		w.primary[podKey{primary.Workload, heir}] = true
	}
}

// AddSurgeNodes adds, and returns, a new node like each of these that the upgrade replaces.
func (w *World) AddSurgeNodes(nodes ...*cluster.Node) []*cluster.Node {
	var added []*cluster.Node
	for _, node := range nodes {
		if !w.view.Replaces(node) {
			continue
		}
		surge := w.view.replacementOf(node)
		w.placement.AddNode(surge)
		w.placement.Uncordon(surge)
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

// cordonWaiters are the pods that real drains have left Pending.
type cordonWaiters struct {
	all []*Departure
	// byNode has those that wait for one cordoned node and no other.
	byNode map[string][]*Departure
}

func (v *View) findCordonWaiters() cordonWaiters {
	waiters := cordonWaiters{byNode: map[string][]*Departure{}}
	if !v.Nodes.AnyDraining {
		return waiters
	}
	w := v.worldAtRest()
	for _, workload := range v.Workloads {
		for _, replica := range withoutNode(workload) {
			d := w.departureOf(workload, replica)
			d.Earlier, d.wanted, d.Successor = true, true, v.Placement.Successor(workload.Namespace, replica)
			outlook := v.Placement.Fit(d.Successor).Outlook()
			if outlook.Obstacle != placement.Cordoned {
				continue
			}
			waiters.all = append(waiters.all, d)
			if outlook.Count == 1 && !v.poolGrows(d.Successor, outlook.Node) {
				d.From, d.Certainty = outlook.Node, StaysAway
				d.Obstacle = v.Placement.Rehearse(d.From).Fit(d.Successor).Outlook().Obstacle
				waiters.byNode[d.From.Name] = append(waiters.byNode[d.From.Name], d)
			}
		}
	}
	return waiters
}

// withoutNode returns a workload's pods that wait for a node, or to be created from a known template.
func withoutNode(w *cluster.Workload) []cluster.Replica {
	var replicas []cluster.Replica
	for _, pod := range w.Pods {
		if pod.Unscheduled() {
			replica, _ := Member{Pod: pod, Workload: w}.Replica()
			replicas = append(replicas, replica)
		}
	}
	for _, replica := range w.Replicas {
		if replica.Pod == nil && replica.Set != nil {
			replicas = append(replicas, replica)
		}
	}
	return replicas
}
