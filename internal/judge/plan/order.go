package plan

import (
	"cmp"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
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
		for _, m := range p.upgrade.Residents(node.Name) {
			q.pods++
			if replica, _ := m.Replica(); replica.Primary {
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
		return cmp.Or(cmp.Compare(a.tier, b.tier), firstIf(p.view.DrainUnderWay(a.node), p.view.DrainUnderWay(b.node)),
			cmp.Compare(a.primaries, b.primaries), cmp.Compare(a.pods, b.pods), cmp.Compare(a.node.Name, b.node.Name))
	})
	return queue
}

// firstIf orders what a condition holds of before what it does not.
func firstIf(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// nextWave takes the next node, and as many of those behind it as may join it.
func (p *planner) nextWave() []*cluster.Node {
	first := p.remaining[0]
	p.remaining = p.remaining[1:]
	nodes, names := []*cluster.Node{first.node}, []string{first.node.Name}
	// The control plane's own quorum is in static pods, which no group describes.
	if first.tier == controlPlane {
		return nodes
	}
	for i := 0; i < min(len(p.remaining), lookahead) && len(nodes) < p.options.MaxParallel; {
		next := p.remaining[i]
		if next.tier != p.remaining[0].tier {
			break
		}
		if !p.upgrade.MayJoin(names, next.node.Name) {
			i++
			continue
		}
		nodes, names = append(nodes, next.node), append(names, next.node.Name)
		p.remaining = slices.Delete(p.remaining, i, i+1)
	}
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
	residents := p.upgrade.Residents(node.Name)
	c := choice{node: node, upgraded: p.upgrade.Upgraded(node.Name), pods: len(residents)}
	owner := pod.Replaces.Owner().UID
	for _, m := range residents {
		if m.Owner().UID == owner {
			c.siblings++
		}
	}
	return c
}

func (c choice) compare(other choice) int {
	return cmp.Or(cmp.Compare(c.siblings, other.siblings), firstIf(c.upgraded, other.upgraded), cmp.Compare(c.pods, other.pods))
}
