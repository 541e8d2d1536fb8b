package collectors

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/eviction"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/placement"
)

// certainty is how sure it is that an evicted pod stays away.
type certainty int

const (
	comesBack certainty = iota
	// mayComeBack needs what cannot be seen: a surge node, or preemption.
	mayComeBack
	// awaitsOtherNode comes back when another node's drain is over.
	awaitsOtherNode
	staysAway
)

// deadlocks finds the nodes whose drain would spend the budget on pods that
// have nowhere to go, and then wait for them. It returns one hang for each
// certainty, however many nodes share it.
func (d *drainer) deadlocks(g *guarded) []*hang {
	if g.slack <= 0 {
		return nil
	}
	evicted := d.evictedAlready(g)
	var found [staysAway + 1]*hang
	for _, residents := range g.byNode(evicted != nil) {
		node := d.Snapshot.Node(residents[0].Node)
		if node == nil || len(residents)+len(evicted[node]) <= g.slack {
			continue
		}
		n := nodeDrain{drainer: d, node: node, slack: g.slack, evicted: evicted[node]}
		if dl := n.surest(residents); dl != nil {
			found[dl.certainty] = n.addTo(found[dl.certainty], g, dl)
		}
	}
	hangs := slices.DeleteFunc(found[:], func(h *hang) bool { return h == nil })
	for _, h := range hangs {
		slices.SortStableFunc(h.pods, func(a, b member) int { return a.workload.Compare(b.workload.Ref) })
	}
	return hangs
}

// byNode groups the pods that a drain would evict. It is quick to return
// nothing for the usual budget, whose pods are each on a node of their own.
func (g *guarded) byNode(evenAlone bool) [][]member {
	if len(g.members) <= g.slack && !evenAlone {
		return nil
	}
	residents := make([]member, 0, len(g.members))
	for _, m := range g.members {
		if !m.shared && eviction.Drained(m.Pod) && m.staying() {
			residents = append(residents, m)
		}
	}
	slices.SortStableFunc(residents, func(a, b member) int { return cmp.Compare(a.Node, b.Node) })
	var groups [][]member
	for start, end := 0, 0; start < len(residents); start = end {
		for end < len(residents) && residents[end].Node == residents[start].Node {
			end++
		}
		if evenAlone || end-start > g.slack {
			groups = append(groups, residents[start:end])
		}
	}
	return groups
}

// evictedAlready returns, by cordoned node, the replicas that wait for that
// node and no other.
func (d *drainer) evictedAlready(g *guarded) map[*cluster.Node][]stranded {
	var evicted map[*cluster.Node][]stranded
	for _, a := range g.down {
		if !d.anyCordon || a.Node() != "" || a.Pod == nil && a.Set == nil {
			continue
		}
		c := d.Placement.Successor(g.Namespace, a.Replica)
		outlook := d.Placement.Fit(c).Outlook()
		if outlook.Obstacle != placement.Cordoned || outlook.Count > 1 || d.grows(c, outlook.Node) {
			continue
		}
		if evicted == nil {
			evicted = map[*cluster.Node][]stranded{}
		}
		elsewhere := d.Placement.Rehearse(outlook.Node).Fit(c).Outlook()
		evicted[outlook.Node] = append(evicted[outlook.Node], stranded{a, c, elsewhere.Obstacle})
	}
	return evicted
}

// grows reports whether an autoscaler would add a node for a pod that leaves one.
func (d *drainer) grows(c placement.Candidate, from *cluster.Node) bool {
	return d.Placement.Elastic(c) && d.Placement.SuitsNewNode(c, from)
}

// stranded is a pod that has nowhere to go.
type stranded struct {
	absentee
	successor placement.Candidate
	obstacle  placement.Obstacle
}

// nodeDrain is the drain of one node, as one budget sees it.
type nodeDrain struct {
	*drainer
	node    *cluster.Node
	slack   int
	evicted []stranded
}

// deadlock is how a rehearsal ended: the stranded pods have spent the budget,
// and the others are still on the node.
type deadlock struct {
	certainty certainty
	stranded  []stranded
	left      []member
}

// departure is a pod about to be evicted.
type departure struct {
	member
	stranded
	// turn orders the evictions, earliest first.
	turn int
}

// surest returns the most certain deadlock that the drain can end in, or nil.
func (n *nodeDrain) surest(residents []member) *deadlock {
	departures := n.worstOrder(residents)
	var surest *deadlock
	for level := mayComeBack; level <= staysAway; level++ {
		dl := n.rehearse(departures, level)
		if dl == nil {
			break
		}
		surest = dl
	}
	return surest
}

// worstOrder puts the pods that are down first, as the budget does not hold
// them, and then the least likely to come back. A drain asks for all its
// evictions at once, so any order can happen.
func (n *nodeDrain) worstOrder(residents []member) []departure {
	departures := make([]departure, len(residents))
	for i, m := range residents {
		replica, _ := m.replica()
		dep := departure{member: m, stranded: stranded{absentee: absentee{replica, m.workload}, successor: n.Placement.Successor(m.Namespace, replica)}}
		if eviction.Counts(m.Pod) {
			dep.obstacle = n.Placement.Rehearse(n.node).Fit(dep.successor).Outlook().Obstacle
			dep.turn = 1 + int(staysAway-n.certaintyOf(dep.stranded))
		}
		departures[i] = dep
	}
	slices.SortStableFunc(departures, func(a, b departure) int { return a.turn - b.turn })
	return departures
}

// rehearse evicts the pods in turn. Those less certain than level to stay
// away are taken to come back.
func (n *nodeDrain) rehearse(departures []departure, level certainty) *deadlock {
	dl := &deadlock{certainty: level, stranded: slices.Clip(n.evicted)}
	rehearsal := n.Placement.Rehearse(n.node)
	for i, dep := range departures {
		if len(dl.stranded) >= n.slack && eviction.Counts(dep.Pod) {
			for _, left := range departures[i:] {
				dl.left = append(dl.left, left.member)
			}
			return dl
		}
		// Where the last pod goes makes no difference to this drain.
		if i == len(departures)-1 {
			break
		}
		if dep.obstacle = rehearsal.Move(dep.successor).Obstacle; n.certaintyOf(dep.stranded) >= level {
			dl.stranded = append(dl.stranded, dep.stranded)
		}
	}
	return nil
}

func (n *nodeDrain) certaintyOf(s stranded) certainty {
	switch {
	case s.Pod.Owner().Kind == "":
		return staysAway
	case s.obstacle == placement.NoObstacle, n.grows(s.successor, n.node):
		return comesBack
	case s.obstacle == placement.NotReady && !n.anyReady:
		// Where no node is Ready, the nodes are manifests without a status.
		return comesBack
	case s.obstacle == placement.Cordoned:
		return awaitsOtherNode
	case s.obstacle == placement.NoRoom, n.replaces(n.node) && n.Placement.SuitsNewNode(s.successor, n.node):
		return mayComeBack
	}
	return staysAway
}

// addTo adds this node's deadlock to a hang, which the first node starts.
func (n *nodeDrain) addTo(h *hang, g *guarded, dl *deadlock) *hang {
	since := g.Created
	for _, m := range dl.left {
		since = cluster.Latest(since, m.Created, m.Scheduled)
	}
	for _, s := range dl.stranded {
		if s.Node() != "" {
			since = cluster.Latest(since, s.Pod.Created, s.Pod.Scheduled)
		}
	}
	if h == nil {
		h = n.newHang(g, dl)
	}
	h.pods, h.since = append(h.pods, dl.left...), cluster.Earliest(h.since, since)
	for _, s := range dl.stranded[:min(len(dl.stranded), max(maxInstances-len(h.evidence), 0))] {
		h.evidence = append(h.evidence, n.describe(s))
	}
	return h
}

func (n *nodeDrain) newHang(g *guarded, dl *deadlock) *hang {
	first := dl.stranded[0]
	h := &hang{
		cause: causeDeadlock, structural: true, doubtful: dl.certainty == mayComeBack,
		why: fmt.Sprintf("once evicted, pod %s has nowhere to go, and budget %s waits for it before it lets pod %s follow",
			first.Name, g.Name, dl.left[0].Name),
		evidence: []string{fmt.Sprintf("%s, which lets %s be away at a time", g.describe(), finding.Plural(g.slack, "pod"))},
		remedy:   n.remedy(g, first),
	}
	switch dl.certainty {
	case awaitsOtherNode:
		h.hold = finding.HeldByCordon
	case mayComeBack:
		h.evidence = append(h.evidence, "a node added for the upgrade would resolve it, as would an autoscaler or preemption; none shows in the objects")
	default:
	}
	if len(n.evicted) > 0 {
		h.remedy = finding.Advise("Stop the drain, and let the evicted pod back:", finding.Command("kubectl", "uncordon", n.node.Name)) + "\n" + h.remedy
	}
	return h
}

func (n *nodeDrain) describe(s stranded) string {
	pod := fmt.Sprintf("pod %s cannot leave node %s: ", s.Name, n.node.Name)
	if s.Pod != nil && s.Pod.Owner().Kind == "" {
		return pod + "it has no controller to create it again"
	}
	switch s.obstacle {
	case placement.VolumeAffinity:
		return pod + fmt.Sprintf("the volume of claim %s reaches no other node that suits it", finding.List(n.confining(s)))
	case placement.PodAffinity:
		return pod + "required pod affinity keeps it off every other node that it could use"
	case placement.AntiAffinity:
		return pod + "required anti-affinity keeps it off every other node that it could use"
	case placement.HostPort:
		return pod + "a host port that it needs is taken on every other node that it could use"
	case placement.TopologySpread:
		return pod + "its topology spread constraint rules the other nodes out, as a cordoned node still counts as a domain"
	case placement.NotReady:
		return pod + "no other node that it could use is Ready"
	case placement.NoRoom:
		return pod + "no other node that it could use has room for it"
	case placement.Cordoned:
		return pod + "the other nodes that it could use are cordoned"
	default:
		return pod + "no other node suits its selectors and tolerations"
	}
}

// confining names the claims whose volumes cannot be used from everywhere.
func (n *nodeDrain) confining(s stranded) []string {
	return slices.DeleteFunc(slices.Clone(s.Claims), func(claim string) bool {
		volume := n.Snapshot.VolumeOf(s.workload.Namespace, claim)
		return volume == nil || volume.Reach.IsZero()
	})
}

func (n *nodeDrain) remedy(g *guarded, s stranded) finding.Remedy {
	switch {
	case s.Pod != nil && s.Pod.Owner().Kind == "":
		return finding.Advise("Run the pods under a controller, or create them on other nodes before the drain:",
			finding.Kubectl(g.Namespace, "get", "pod", s.Name, "-o", "yaml"))
	case s.obstacle == placement.Cordoned, s.obstacle == placement.NotReady:
		return finding.Advise("Bring the other nodes back first:", "kubectl get nodes")
	case s.obstacle == placement.TopologySpread:
		return finding.Advise("Give the topology spread constraint nodeTaintsPolicy: Honor, so that it leaves a cordoned node out:", editCommand(s.workload))
	case s.obstacle == placement.VolumeAffinity && s.workload.Stateful && slices.ContainsFunc(s.successor.Volumes, n.Placement.TiedToNode):
		return finding.Advise("Move a replica to another node first. This shows which, and what it would cost:",
			finding.Command("holdpoint", "rebalance", "-n", g.Namespace)).
			Then("Or, if the workload can stand losing all its replicas on the node at once, raise the budget:", g.edit())
	}
	return finding.Advise("Add a node that the pod can use, or loosen its selectors, tolerations or anti-affinity:",
		"kubectl get nodes --show-labels", editCommand(s.workload))
}
