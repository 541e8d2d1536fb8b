package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// forecastSteps bounds a Forecast's work, in nodes and pods looked at. Most
// pods fit on the first node tried, but in a full cluster each tries them all.
const forecastSteps = 3_000_000

// Forecast rehearses drains. It remembers what rehearsals have in common.
type Forecast struct {
	x       *Index
	steps   int
	pods    podsByLabel
	rules   map[rulesKey]*peerRules
	domains map[domainsKey]*domains
	// cordonProof is whether pods with some rules tolerate a cordon.
	cordonProof map[cluster.NodeRules]bool
}

// Forecast returns a Forecast with its full allowance of work.
func (x *Index) Forecast() *Forecast {
	return &Forecast{
		x:           x,
		pods:        podsByLabel{snapshot: x.snapshot},
		rules:       map[rulesKey]*peerRules{},
		domains:     map[domainsKey]*domains{},
		cordonProof: map[cluster.NodeRules]bool{},
	}
}

// Spent reports whether the allowance ran out, leaving some Outlook Unsure.
func (f *Forecast) Spent() bool { return f.steps > forecastSteps }

// Obstacle is what keeps a pod from every node.
type Obstacle int

// The obstacles, from the hardest to the one that passes soonest. A pod that
// meets several on different nodes is given the last.
const (
	// NoOtherNode is a pod whose selectors and tolerations suit no other node.
	NoOtherNode Obstacle = iota
	// VolumesStay is a pod whose volumes reach no other node that suits it.
	VolumesStay
	Repelled
	Skewed
	NotReady
	NoRoom
	Cordoned
	// Unsure is no obstacle found before the Forecast was spent.
	Unsure
	NoObstacle
)

// Outlook is where a pod would go.
type Outlook struct {
	Obstacle Obstacle
	// Node is its place under NoObstacle, and under Cordoned the one node that
	// it waits for, if there is only one.
	Node *cluster.Node
}

// Rehearsal is one node's drain: pods leave it in turn, and each takes room
// and a domain from those that follow.
type Rehearsal struct {
	*Forecast
	from  *cluster.Node
	moves []move
}

type move struct {
	Candidate
	// to is nil for a pod that stays Pending.
	to *cluster.Node
}

// Rehearse starts a drain of a node. With nil it looks at the cluster as it is.
func (f *Forecast) Rehearse(from *cluster.Node) *Rehearsal {
	return &Rehearsal{Forecast: f, from: from}
}

// Move evicts the pod that a candidate replaces, and places the candidate.
func (r *Rehearsal) Move(c Candidate) Outlook {
	outlook := r.Try(c)
	m := move{Candidate: c}
	if outlook.Obstacle == NoObstacle {
		m.to = outlook.Node
	}
	r.moves = append(r.moves, m)
	return outlook
}

// Try says where a candidate would go next, and changes nothing.
func (r *Rehearsal) Try(c Candidate) Outlook {
	if r.Spent() {
		return Outlook{Obstacle: Unsure}
	}
	var best Outlook
	if eligible := r.x.Eligible(c.Scheduling.Nodes); eligible.Len() > 1 || eligible.Len() == 1 && eligible.nodes[0] != r.from {
		best.Obstacle = VolumesStay
	}
	peers := r.peersOf(c)
	for node := range r.x.Homes(c) {
		if r.steps++; r.Spent() {
			return Outlook{Obstacle: Unsure}
		}
		if node == r.from && !r.toleratesCordon(c) {
			continue
		}
		switch obstacle := r.obstacleOn(c, node, peers); {
		case obstacle == NoObstacle:
			return Outlook{NoObstacle, node}
		case obstacle > best.Obstacle:
			best = Outlook{obstacle, node}
		case obstacle == best.Obstacle:
			best.Node = nil
		}
	}
	return best
}

func (r *Rehearsal) obstacleOn(c Candidate, node *cluster.Node, peers *peers) Obstacle {
	switch {
	case peers.repel(node):
		return Repelled
	case peers.skew(node):
		return Skewed
	case !r.hasRoom(c, node):
		return NoRoom
	case r.residentsRepel(c, node):
		return Repelled
	case Open(node), node.Ready && node.Cordoned && r.toleratesCordon(c):
		return NoObstacle
	case Draining(node):
		return Cordoned
	}
	return NotReady
}

func (r *Rehearsal) hasRoom(c Candidate, node *cluster.Node) bool {
	r.steps += 1 + len(r.moves)
	for i := range r.moves {
		// A pod that goes back to its own node takes no more than it had.
		if m := &r.moves[i]; m.to == node && node != r.from {
			c.Requests.MilliCPU += m.Requests.MilliCPU
			c.Requests.Memory += m.Requests.Memory
		}
	}
	return r.x.HasRoom(c, node)
}

// residentsRepel applies the anti-affinity of the pods on a node to a newcomer.
func (r *Rehearsal) residentsRepel(c Candidate, node *cluster.Node) bool {
	residents := r.x.snapshot.PodsOn(node.Name)
	r.steps += len(residents)
	return slices.ContainsFunc(residents, func(pod *cluster.Pod) bool {
		return pod != c.Replaces && (sharePorts(pod, c.Replaces) || slices.ContainsFunc(r.x.antiAffinity(pod.Scheduling.Peers), func(t term) bool {
			_, labelled := node.Labels[t.TopologyKey]
			return labelled && t.selects(subject{pod.Namespace, pod.Labels}, subject{c.Namespace, c.Labels})
		}))
	})
}

// sharePorts takes two pods of one controller on the host's network, such as
// ingress routers, to listen on the same ports.
func sharePorts(pod, other *cluster.Pod) bool {
	return pod.HostNetwork && other != nil && other.HostNetwork && pod.Owner().UID != "" && pod.Owner().UID == other.Owner().UID
}

// toleratesCordon is true of a pod that may return to the node being drained.
// The drain does not evict it twice, so it finishes.
func (f *Forecast) toleratesCordon(c Candidate) bool {
	tolerated, ok := f.cordonProof[c.Scheduling.Nodes]
	if !ok {
		tolerated = Tolerates(c.Scheduling.Nodes, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
		f.cordonProof[c.Scheduling.Nodes] = tolerated
	}
	return tolerated
}

// SuitsNewNode reports whether a candidate could use a new machine that is
// like this one: neither a volume nor a selector names the machine itself.
func (x *Index) SuitsNewNode(c Candidate, like *cluster.Node) bool {
	if slices.ContainsFunc(c.Volumes, x.TiedToNode) {
		return false
	}
	spec := c.Scheduling.Nodes.Spec()
	if spec.NodeSelector[corev1.LabelHostname] != "" {
		return false
	}
	return spec.Affinity == nil || slices.ContainsFunc(
		spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms,
		func(t corev1.NodeSelectorTerm) bool {
			return len(t.MatchFields) == 0 && !slices.ContainsFunc(t.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
				return r.Operator == corev1.NodeSelectorOpIn && (r.Key == corev1.LabelHostname || slices.Contains(r.Values, like.Name))
			})
		})
}
