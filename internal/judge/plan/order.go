package plan

import (
	"cmp"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

const (
	// lookahead is how many nodes that cannot join a wave are passed over before it is closed.
	lookahead = 32
	// sample is how many nodes a pod's new one is chosen from.
	sample = 16
)

// tier ranks the nodes. No node has its turn before those of an earlier tier.
type tier int

const (
	// The control plane must never be older than a kubelet.
	controlPlane tier = iota
	// The pods of a drain that has begun are down until it ends.
	begun
	ordinary
	// A primary that goes last hands over to an upgraded peer, and so only once.
	// The only pod of a webhook or an operator serves all the other drains, and moves once too.
	withPrimary
)

// queued is a node that awaits its turn.
type queued struct {
	node *cluster.Node
	tier tier
	// primaries and pods count what the node held at the start.
	primaries, pods int
}

// order puts the nodes in the order of their turns. Within a tier the emptiest go
// first: their pods are the only ones that have no upgraded node to go to, and
// so move twice.
func (p *planner) order(nodes []*cluster.Node) []queued {
	queue := make([]queued, len(nodes))
	for i, node := range nodes {
		q := queued{node: node, tier: ordinary}
		for _, m := range p.world.Residents(node.Name) {
			q.pods++
			if replica, _ := m.Replica(); replica.Primary || p.view.IsOnlyCreator(m.Pod) {
				q.primaries++
			}
		}
		switch {
		case node.ControlPlane():
			q.tier = controlPlane
		case p.view.DrainUnderWay(node):
			q.tier = begun
		case q.primaries > 0:
			q.tier = withPrimary
		}
		queue[i] = q
	}
	slices.SortFunc(queue, func(a, b queued) int {
		return cmp.Or(cmp.Compare(a.tier, b.tier), disruption.FirstIf(p.view.DrainsBefore(a.node, b.node), p.view.DrainsBefore(b.node, a.node)),
			cmp.Compare(a.primaries, b.primaries), cmp.Compare(a.pods, b.pods), cmp.Compare(a.node.Name, b.node.Name))
	})
	return p.startWhereAllowed(queue)
}

// startWhereAllowed puts first a node that may be drained now, if the first may not and
// another may: the control plane cannot go while it waits for a worker's drain to end.
func (p *planner) startWhereAllowed(queue []queued) []queued {
	for i, q := range queue {
		if i == lookahead || (q.tier != queue[0].tier && q.tier != begun) {
			break
		}
		if p.view.Drain(q.node.Name).Waits == nil {
			return slices.Insert(slices.Delete(queue, i, i+1), 0, q)
		}
	}
	return queue
}

// nextWave takes the next node, and as many of those behind it as may join it.
func (p *planner) nextWave() []*cluster.Node {
	first := p.remaining[0]
	p.remaining = p.remaining[1:]
	// The control plane's own quorum is in static pods, which no group describes.
	if first.tier == controlPlane || p.options.MaxParallel == 1 {
		return []*cluster.Node{first.node}
	}
	wave, asked := p.world.NewWave(first.node), 0
	// passed are those that could not join. A later tier waits until they have gone.
	var passed []queued
	for ; asked < len(p.remaining) && len(passed) < lookahead && wave.Len() < p.options.MaxParallel && !wave.Stuck(); asked++ {
		next := p.remaining[asked]
		if next.tier == controlPlane || (passed != nil && next.tier != passed[0].tier) {
			break
		}
		if !wave.Join(next.node) {
			passed = append(passed, next)
		}
	}
	nodes := wave.Nodes()
	left := slices.DeleteFunc(slices.Clone(p.remaining[:asked]), func(q queued) bool { return slices.Contains(nodes, q.node) })
	p.remaining = p.remaining[asked-len(left):]
	copy(p.remaining, left)
	return nodes
}

// chooseNode guesses where the scheduler would put a pod. It spreads the pods of
// a controller, and prefers an empty node, which one that was just upgraded is.
func (p *planner) chooseNode(pod placement.Candidate, fit *placement.Fit) *cluster.Node {
	var best choice
	consider := func(node *cluster.Node) (ideal bool) {
		if c := p.weigh(pod, node); best.node == nil || c.compare(best) < 0 {
			best = c
		}
		return best.upgraded && best.siblings == 0
	}
	for _, node := range slices.Backward(p.upgraded[max(len(p.upgraded)-sample, 0):]) {
		if fit.On(node) == placement.NoObstacle && consider(node) {
			return best.node
		}
	}
	seen := 0
	for node := range fit.Nodes() {
		seen++
		if consider(node) || seen == sample {
			break
		}
	}
	return best.node
}

// choice is a node that a pod fits on.
type choice struct {
	node     *cluster.Node
	upgraded bool
	// siblings are those of the node's pods that have the same controller.
	siblings, pods int
}

func (p *planner) weigh(pod placement.Candidate, node *cluster.Node) choice {
	residents := p.world.Residents(node.Name)
	c := choice{node: node, upgraded: p.world.Upgraded(node.Name), pods: len(residents)}
	owner := pod.Replaces.Owner().UID
	for _, m := range residents {
		if m.Owner().UID == owner {
			c.siblings++
		}
	}
	return c
}

func (c choice) compare(other choice) int {
	return cmp.Or(cmp.Compare(c.siblings, other.siblings), disruption.FirstIf(c.upgraded, other.upgraded), cmp.Compare(c.pods, other.pods))
}
