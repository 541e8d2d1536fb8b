package plan

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/placement"
)

// enoughTargets bounds the search, which runs in every evaluation.
const enoughTargets = 5

// router looks for the nodes that one replica could move to.
type router struct {
	*Planner
	move      *Move
	candidate placement.Candidate
	topology  placement.Topology
	// order is for the claims last asked about, which seldom differ by node.
	order   *placement.Order
	ordered []string
	// rejections say what is wrong with the first few nodes that were tried.
	rejections []string
}

// route fills in a move's fence, targets and losses, or returns the obstacle.
// Data is given up only if no node could take it along, now or once reopened.
func (p *Planner) route(m *Move) (obstacle string) {
	c := p.index.Successor(m.workload.Namespace, m.Replica)
	r := &router{Planner: p, move: m, candidate: c, topology: p.index.Topology(c)}
	m.Fence = r.fence()
	closed := r.follow()
	switch {
	case m.To != nil || r.canGrow():
		return ""
	case closed != nil:
		return fmt.Sprintf("node %s could take it with its volumes, but is cordoned or not ready", closed.Name)
	}
	if r.leaveBehind(); m.To != nil {
		return ""
	}
	if r.rejections == nil {
		return "no node that suits it would improve the spread"
	}
	slices.Sort(r.rejections)
	return "no node can take it: " + finding.List(r.rejections)
}

// fence returns the nodes that hold as many of the other replicas as the one
// being left does, and at least one. That one is fenced even if a taint keeps
// the pod off it already, since the taint's owner may lift it.
func (r *router) fence() []string {
	others := r.homes(r.move.workload, cluster.Ring{Replicas: r.peers(r.move)})
	eligible := r.index.Eligible(r.candidate.Scheduling.Nodes)
	var fence []string
	for node, count := range others {
		if count >= others[r.move.From] && (node == r.move.From || eligible.Has(node)) {
			fence = append(fence, node)
		}
	}
	slices.Sort(fence)
	return fence
}

// follow finds the targets that every volume reaches. It returns a node that
// would be one if it were open, if it met any.
func (r *router) follow() (closed *cluster.Node) {
	for node := range r.index.Homes(r.candidate) {
		switch {
		case !r.admits(node):
		case !placement.Open(node):
			closed = node
		default:
			if r.move.To = append(r.move.To, node.Name); len(r.move.To) == enoughTargets {
				return nil
			}
		}
	}
	return closed
}

// canGrow reports whether an autoscaler could add a node that the volumes
// reach. That is no help to a pod that must be apart by more than a node.
func (r *router) canGrow() bool {
	wider := func(key string) bool { return key != corev1.LabelHostname }
	return r.index.Elastic(r.candidate) && !slices.ContainsFunc(r.index.Separations(r.candidate, r.candidate), wider)
}

// leaveBehind finds the targets that cost the fewest claims.
func (r *router) leaveBehind() {
	var best []string
	for _, node := range r.index.Eligible(r.candidate.Scheduling.Nodes).Nodes() {
		if len(best) == 1 && len(r.move.To) == enoughTargets {
			break
		}
		pins := r.pins(node)
		cheaper := best == nil || len(pins) < len(best)
		wanted := cheaper || slices.Equal(pins, best) && len(r.move.To) < enoughTargets
		if pins == nil || !wanted || slices.Contains(r.move.Fence, node.Name) || !r.restocks(node, pins) || !r.admits(node) {
			continue
		}
		if cheaper {
			best, r.move.To = pins, nil
		}
		r.move.To = append(r.move.To, node.Name)
	}
	for _, name := range best {
		claim, volume := r.snapshot.Claim(r.candidate.Namespace, name), r.snapshot.VolumeOf(r.candidate.Namespace, name)
		r.move.Drop = append(r.move.Drop, Loss{Claim: name, UID: claim.UID, Volume: volume.Name, Reclaim: volume.Reclaim})
	}
}

// pins returns the replica's claims whose volumes do not reach a node.
func (r *router) pins(node *cluster.Node) []string {
	var pins []string
	// Every claim has a volume, or there would be no route to look for.
	for i, volume := range r.candidate.Volumes {
		if !r.index.Reach(volume.Reach).Has(node.Name) {
			pins = append(pins, r.move.Replica.Claims[i])
		}
	}
	return pins
}

// admits reports whether a node would improve the spread and hold the pod.
func (r *router) admits(node *cluster.Node) bool {
	switch {
	case slices.Contains(r.move.Fence, node.Name):
		return false
	case !r.index.HasRoom(r.candidate, node):
		return r.reject(node, "has no room")
	case !r.topology.Allows(node):
		return r.reject(node, "is ruled out by topology spread or pod affinity")
	case r.index.Repellent(r.candidate, node) != nil:
		return r.reject(node, "is ruled out by anti-affinity")
	}
	return true
}

// restocks reports whether a node is open and can have new volumes for claims.
// A dump without StorageClasses cannot tell; a live move insists on them.
func (r *router) restocks(node *cluster.Node, claims []string) bool {
	if !placement.Open(node) {
		return r.reject(node, "is cordoned or not ready")
	}
	if !r.snapshot.Coverage.Has(cluster.KindStorageClass) {
		return true
	}
	if !slices.Equal(claims, r.ordered) {
		r.ordered, r.order = claims, r.storage().Order(r.specs(claims))
	}
	if r.order == nil {
		return r.reject(node, "is not sure of a replacement volume without a WaitForFirstConsumer storage class")
	}
	return r.order.FilledOn(node) || r.reject(node, "has no replacement volume")
}

// specs are what new claims would ask for, which is the template's say.
func (r *router) specs(claims []string) []cluster.ClaimSpec {
	specs := make([]cluster.ClaimSpec, len(claims))
	for i, name := range claims {
		specs[i] = r.snapshot.Claim(r.candidate.Namespace, name).ClaimSpec
		if template := templateOf(r.move.Replica, name); template != nil {
			specs[i] = template.ClaimSpec
		}
	}
	return specs
}

func (r *router) reject(node *cluster.Node, why string) bool {
	if len(r.rejections) < enoughTargets {
		r.rejections = append(r.rejections, node.Name+" "+why)
	}
	return false
}
