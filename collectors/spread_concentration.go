package collectors

import (
	"fmt"
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// concentration is where the members of one group are.
type concentration struct {
	*Input
	workload *cluster.Workload
	group    *cluster.Group
	// nodes has the node that the finding is about first.
	nodes []placement.Crowd
	// outages are the nodes whose drain is sure to take the group down, and hangs
	// those whose drain would not end.
	outages, hangs []string
}

// judgeConcentration observes the worst way in which a group is bunched up.
func judgeConcentration(in *Input, w *cluster.Workload, g *cluster.Group, result *finding.Result) {
	if len(g.Members) < 2 {
		return
	}
	c := concentration{Input: in, workload: w, group: g}
	c.nodes = in.Placement.Crowds(w.Namespace, g.Members)
	if len(c.nodes) == 0 {
		return
	}
	var doubts []finding.Observation
	for _, h := range in.Forecast(w) {
		switch {
		case h.Guessed && h.Group == g:
			doubts = append(doubts, doubtGuess(&h))
		case h.Kind == v1.CostHang && slices.ContainsFunc(h.Pods, func(m disruption.Member) bool { return g.Has(m.Name) }):
			c.hangs = append(c.hangs, h.Nodes...)
		case h.Kind == v1.CostOutage && h.Cause == disruption.Crowded && h.Certain && h.Group == g:
			c.outages = append(c.outages, h.Nodes...)
		}
	}
	for _, o := range doubts {
		if c.spareIsCordoned() {
			o.Hold = v1.HeldByCordon
		}
		result.Observe(o)
	}
	switch {
	case len(c.nodes) == 1 && len(c.nodes[0].Replicas) >= 2:
		result.Observe(c.singlePointOfFailure())
	case g.Tolerates.Votes() && g.Desired == 2:
		result.Observe(c.twoVoters())
	case slices.ContainsFunc(c.nodes, c.isCrowded):
		result.Observe(c.tooManyOnANode())
	default:
		if o, ok := c.singleZone(); ok {
			result.Observe(o)
		}
	}
}

func (c *concentration) isCrowded(node placement.Crowd) bool { return c.group.Crowded(node.Replicas) }

func (c *concentration) singlePointOfFailure() finding.Observation {
	o := c.crowded(finding.WorkloadSinglePointOfFailure)
	crowd := c.nodes[0]
	which := fmt.Sprintf("All %d replicas", len(crowd.Replicas))
	if len(crowd.Replicas) < len(c.group.Members) {
		which = fmt.Sprintf("All %d scheduled replicas", len(crowd.Replicas))
	}
	o.Message = fmt.Sprintf("%s%s are on node %s, so draining it takes the workload down.", which, c.group.Of(), crowd.Node)
	o.Advisory = !c.group.HasClaims() && c.outages == nil
	return o
}

// twoVoters is a group that no placement can save: it needs both its members.
func (c *concentration) twoVoters() finding.Observation {
	o := observe(c.workload, finding.MajorityOnOneNode)
	o.Structural, o.Advisory = true, !c.group.HasClaims() && c.outages == nil
	o.Message = fmt.Sprintf("The 2 replicas%s vote, so draining the node of either leaves no majority.", c.group.Of())
	for _, node := range c.nodes {
		o.Nodes = append(o.Nodes, node.Node)
		o.Evidence = append(o.Evidence, c.describe(node.Replicas[0], node.Node))
	}
	o.Remedy = finding.Advise("Add a third member, on a node of its own:", editCommand(c.workload, c.group.Members[0]))
	return o
}

// tooManyOnANode is about the nodes whose drain takes the group down or, if the
// group comes through every drain, about those that are only crowded.
func (c *concentration) tooManyOnANode() finding.Observation {
	var crowded, fatal []string
	for _, node := range c.nodes {
		if !c.isCrowded(node) {
			continue
		}
		crowded = append(crowded, node.Node)
		if c.isFatal(node) {
			fatal = append(fatal, node.Node)
		}
	}
	nodes := crowded
	if fatal != nil {
		nodes = fatal
	}
	worst := slices.IndexFunc(c.nodes, func(node placement.Crowd) bool { return node.Node == nodes[0] })
	c.nodes[0], c.nodes[worst] = c.nodes[worst], c.nodes[0]

	crowd := c.nodes[0]
	o := c.crowded(crowdReason(c.group, len(crowd.Replicas), true))
	o.Nodes = nodes
	o.Message = fmt.Sprintf("%d of %d replicas%s are on node %s, %s.",
		len(crowd.Replicas), c.group.Desired, c.group.Of(), crowd.Node, c.describeDrain(fatal != nil))
	o.Advisory = c.outages == nil && (fatal == nil || !c.group.HasClaims() || c.group.Guessed())
	return o
}

// isFatal is false of a node whose members the group can spare, or that a rule lets
// leave in turn. It counts the members that are down, as they will be back.
func (c *concentration) isFatal(node placement.Crowd) bool {
	if slices.Contains(c.outages, node.Node) {
		return true
	}
	return !c.group.UpWithout(node.Replicas) && (slices.Contains(c.hangs, node.Node) || !c.LeaveInTurn(c.workload, c.group, node.Replicas))
}

// describeDrain speaks of a majority only where the members vote.
func (c *concentration) describeDrain(fatal bool) string {
	crowd := c.nodes[0].Replicas
	switch {
	case c.group.UpWithout(crowd):
		return fmt.Sprintf("so draining it leaves only %d", c.group.Desired-len(crowd))
	case !fatal:
		return "more than the group can spare; a drain is safe only because they are made to leave in turn"
	case c.group.Tolerates.Votes():
		return "so draining it leaves no majority"
	}
	return "so draining it takes the group down, which " + c.group.DescribeNeed()
}

// crowded is what the two findings about a node have in common.
func (c *concentration) crowded(reason v1.Reason) finding.Observation {
	crowd := c.nodes[0]
	o := observe(c.workload, reason)
	o.Structural, o.Nodes, o.Since = true, []string{crowd.Node}, c.crowdedSince()
	for _, replica := range crowd.Replicas {
		o.Evidence = append(o.Evidence, c.describe(replica, crowd.Node))
	}
	if c.spareIsCordoned() {
		o.Hold = v1.HeldByCordon
	}
	isPinned := func(replica cluster.Replica) bool { return pinningClaim(c.Input, c.workload, replica) != nil }
	if o.Hold == v1.NotHeld && slices.Contains(c.outages, crowd.Node) && !slices.ContainsFunc(crowd.Replicas, func(r cluster.Replica) bool { return !isPinned(r) }) {
		o.Grace = finding.GraceNone
	}
	if !c.hasSpare() {
		o.Evidence = append(o.Evidence, "no other node without a replica suits the pods' selectors and tolerations")
		o.Remedy = finding.Advise("Add a node that suits the pods, or loosen their selectors and tolerations; then move a replica there. "+
			"Or waive this finding, which accepts the outage.", "kubectl get nodes --show-labels")
		return o
	}
	o.Remedy = moveRemedy(c.Input, c.workload, crowd.Replicas[len(crowd.Replicas)-1])
	return o
}

// crowdedSince is when the last of the crowd came to the node. For a replica
// that is away but tied to it, that is when its claim was made.
func (c *concentration) crowdedSince() time.Time {
	var since time.Time
	for _, replica := range c.nodes[0].Replicas {
		if replica.Node() != "" {
			since = cluster.Latest(since, replica.Pod.Created, replica.Pod.Scheduled)
		} else if claim := pinningClaim(c.Input, c.workload, replica); claim != nil {
			since = cluster.Latest(since, claim.Created)
		}
	}
	return since
}

func (c *concentration) describe(replica cluster.Replica, node string) string {
	line := fmt.Sprintf("pod %s is on node %s", replica.Name, node)
	if replica.Node() == "" {
		line = fmt.Sprintf("pod %s can only come back on node %s", replica.Name, node)
	}
	if claim := pinningClaim(c.Input, c.workload, replica); claim != nil {
		line += fmt.Sprintf(", and the volume of claim %s cannot leave it", claim.Name)
	}
	return line
}

func (c *concentration) holdsReplica(node *cluster.Node) bool {
	return slices.ContainsFunc(c.nodes, func(d placement.Crowd) bool { return d.Node == node.Name })
}

// hasSpare reports whether a crowded replica has a node to go to, volumes
// aside. Where Nodes are not known there may well be one.
func (c *concentration) hasSpare() bool {
	if !c.Snapshot.KnowsNodes() {
		return true
	}
	return slices.ContainsFunc(c.nodes[0].Replicas, func(replica cluster.Replica) bool {
		eligible := c.Placement.Eligible(replica.Scheduling().Nodes)
		return eligible.Elastic() || slices.ContainsFunc(eligible.Nodes(), func(n *cluster.Node) bool { return !c.holdsReplica(n) })
	})
}

// spareIsCordoned reports whether a drain explains the crowd: a replica could
// follow its volumes to a spare node, but every such node is cordoned.
func (c *concentration) spareIsCordoned() bool {
	occupied := make([]string, len(c.nodes))
	for i, node := range c.nodes {
		occupied[i] = node.Node
	}
	crowd := make([]placement.Candidate, len(c.nodes[0].Replicas))
	for i, replica := range c.nodes[0].Replicas {
		crowd[i] = c.Placement.Successor(c.workload.Namespace, replica)
	}
	return c.Placement.FitOnlyCordoned(crowd, occupied...)
}

func (c *concentration) singleZone() (finding.Observation, bool) {
	zone := c.Snapshot.ZoneOf(c.nodes[0].Node)
	placed := 0
	for _, node := range c.nodes {
		if zone == "" || c.Snapshot.ZoneOf(node.Node) != zone {
			return finding.Observation{}, false
		}
		placed += len(node.Replicas)
	}
	var others []string
	for _, replica := range c.group.Members {
		for _, z := range c.Placement.Eligible(replica.Scheduling().Nodes).Zones() {
			if z != zone && !slices.Contains(others, z) {
				others = append(others, z)
			}
		}
	}
	if others == nil || placed < len(c.group.Members) {
		return finding.Observation{}, false
	}
	o := observe(c.workload, finding.SingleZone)
	o.Structural = true
	o.Message = fmt.Sprintf("All %d replicas%s are in zone %s, though they could also use %s.", placed, c.group.Of(), zone, finding.List(others))
	for _, replica := range c.group.Members {
		o.Evidence = append(o.Evidence, fmt.Sprintf("pod %s is on node %s", replica.Name, c.Placement.Home(c.workload.Namespace, replica)))
		if replica.Pod != nil {
			o.Since = cluster.Latest(o.Since, replica.Pod.Created, replica.Pod.Scheduled)
		}
	}
	o.Remedy = finding.Advise("Give the pods a topologySpreadConstraint on topology.kubernetes.io/zone. "+
		"A replica whose volume is zonal changes zone only with a new volume.", editCommand(c.workload, c.group.Members[0]))
	return o, true
}
