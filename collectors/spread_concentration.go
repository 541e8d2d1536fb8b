package collectors

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/placement"
)

// noSpareNode is the circumstance in which nothing can be done about a crowded node.
const noSpareNode = "there is no spare node for its replicas"

// concentration is where the replicas of one ring are.
type concentration struct {
	*Input
	workload *cluster.Workload
	ring     cluster.Ring
	nodes    []domain
}

// judgeConcentration observes the worst way in which a ring is bunched up.
func judgeConcentration(in *Input, w *cluster.Workload, ring cluster.Ring, result *finding.Result) {
	if len(ring.Replicas) < 2 {
		return
	}
	c := concentration{Input: in, workload: w, ring: ring}
	if c.nodes = byDomain(ring.Replicas, c.home); c.nodes == nil {
		return
	}
	total, most := len(ring.Replicas), len(c.nodes[0].replicas)
	switch {
	case most >= 2 && len(c.nodes) == 1 && !c.hasSpare():
		// To this workload the cluster has one node.
		result.Mask(refOf(w), noSpareNode, finding.WorkloadSinglePointOfFailure, finding.MajorityOnOneNode)
	case most >= 2 && len(c.nodes) == 1:
		result.Observe(c.singlePointOfFailure())
	case total >= 3 && 2*most >= total:
		result.Observe(c.majority())
		if !c.hasSpare() {
			result.Mask(refOf(w), noSpareNode, finding.MajorityOnOneNode)
		}
	default:
		if o, ok := c.singleZone(); ok {
			result.Observe(o)
		}
	}
}

// home counts a replica that is away: a workload does not become safe by losing a pod.
func (c *concentration) home(replica cluster.Replica) string {
	return c.Placement.Home(c.workload.Namespace, replica)
}

func (c *concentration) singlePointOfFailure() finding.Observation {
	o := c.crowded(finding.WorkloadSinglePointOfFailure)
	crowd := c.nodes[0]
	which := fmt.Sprintf("All %d replicas", len(crowd.replicas))
	if len(crowd.replicas) < len(c.ring.Replicas) {
		which = fmt.Sprintf("All %d scheduled replicas", len(crowd.replicas))
	}
	o.Message = fmt.Sprintf("%s%s are on node %s, so draining it takes the workload down.", which, c.ofDatacenter(), crowd.name)
	o.Advisory = !c.workload.HasClaims()
	return o
}

func (c *concentration) majority() finding.Observation {
	o := c.crowded(finding.MajorityOnOneNode)
	crowd := c.nodes[0]
	o.Message = fmt.Sprintf("%d of %d replicas%s are on node %s, so draining it leaves no majority.",
		len(crowd.replicas), len(c.ring.Replicas), c.ofDatacenter(), crowd.name)
	o.Advisory = !c.workload.Quorum || !c.workload.HasClaims() || !c.hasSpare()
	// Four replicas on two nodes have two such nodes.
	if len(c.nodes) > 1 && len(c.nodes[1].replicas) == len(crowd.replicas) {
		o.Nodes = append(o.Nodes, c.nodes[1].name)
	}
	return o
}

// crowded is what the two findings about a node have in common.
func (c *concentration) crowded(reason finding.Reason) finding.Observation {
	crowd := c.nodes[0]
	o := observe(c.workload, reason)
	o.Structural, o.Nodes, o.Since = true, []string{crowd.name}, c.crowdedSince()
	for _, replica := range crowd.replicas {
		o.Evidence = append(o.Evidence, c.describe(replica, crowd.name))
	}
	if c.spareIsCordoned() {
		o.Hold = finding.HeldByCordon
	}
	if !c.hasSpare() {
		o.Evidence = append(o.Evidence, "no other node without a replica suits the pods' selectors and tolerations")
		o.Remedy = finding.Advise("Add a node that suits the pods, or loosen their selectors and tolerations; then move a replica there.",
			"kubectl get nodes --show-labels")
		return o
	}
	o.Remedy = moveRemedy(c.Input, c.workload, crowd.replicas[len(crowd.replicas)-1])
	return o
}

// crowdedSince is when the last of the crowd came to the node. For a replica
// that is away but tied to it, that is when its claim was made.
func (c *concentration) crowdedSince() time.Time {
	var since time.Time
	for _, replica := range c.nodes[0].replicas {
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
	return slices.ContainsFunc(c.nodes, func(d domain) bool { return d.name == node.Name })
}

// hasSpare reports whether a crowded replica has a node to go to, volumes
// aside. Where Nodes are not known there may well be one.
func (c *concentration) hasSpare() bool {
	if !c.Snapshot.KnowsNodes() {
		return true
	}
	return slices.ContainsFunc(c.nodes[0].replicas, func(replica cluster.Replica) bool {
		eligible := c.Placement.Eligible(replica.Scheduling().Nodes)
		return eligible.Elastic() || slices.ContainsFunc(eligible.Nodes(), func(n *cluster.Node) bool { return !c.holdsReplica(n) })
	})
}

// spareIsCordoned reports whether a drain explains the crowd: a replica could
// follow its volumes to a spare node, but every such node is cordoned.
func (c *concentration) spareIsCordoned() bool {
	occupied := make([]string, len(c.nodes))
	for i, node := range c.nodes {
		occupied[i] = node.name
	}
	crowd := make([]placement.Candidate, len(c.nodes[0].replicas))
	for i, replica := range c.nodes[0].replicas {
		crowd[i] = c.Placement.Successor(c.workload.Namespace, replica)
	}
	return c.Placement.FitOnlyCordoned(crowd, occupied...)
}

func (c *concentration) singleZone() (finding.Observation, bool) {
	zone := zoneOf(c.Snapshot, c.nodes[0].name)
	placed := 0
	for _, node := range c.nodes {
		if zone == "" || zoneOf(c.Snapshot, node.name) != zone {
			return finding.Observation{}, false
		}
		placed += len(node.replicas)
	}
	var others []string
	for _, replica := range c.ring.Replicas {
		for _, z := range c.Placement.Eligible(replica.Scheduling().Nodes).Zones() {
			if z != zone && !slices.Contains(others, z) {
				others = append(others, z)
			}
		}
	}
	if others == nil || placed < len(c.ring.Replicas) {
		return finding.Observation{}, false
	}
	o := observe(c.workload, finding.SingleZone)
	o.Structural = true
	o.Message = fmt.Sprintf("All %d replicas%s are in zone %s, though they could also use %s.", placed, c.ofDatacenter(), zone, finding.List(others))
	for _, replica := range c.ring.Replicas {
		o.Evidence = append(o.Evidence, fmt.Sprintf("pod %s is on node %s", replica.Name, c.home(replica)))
		if replica.Pod != nil {
			o.Since = cluster.Latest(o.Since, replica.Pod.Created, replica.Pod.Scheduled)
		}
	}
	o.Remedy = finding.Advise("Give the pods a topologySpreadConstraint on topology.kubernetes.io/zone. "+
		"A replica whose volume is zonal changes zone only with a new volume.", editCommand(c.workload))
	return o, true
}

func (c *concentration) ofDatacenter() string {
	if c.ring.Datacenter == "" {
		return ""
	}
	return " of datacenter " + c.ring.Datacenter
}
