package relocate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// enoughTargets bounds the search, which runs in every evaluation.
const enoughTargets = 5

// router looks for the nodes that one replica could move to.
type router struct {
	*Planner
	move      *Move
	peers     peers
	candidate placement.Candidate
	// order is for the claims last asked about, which seldom differ by node.
	order   *placement.Order
	ordered []string
}

// route fills in a move's fence, targets and losses, or returns the obstacle.
// Data is given up only if no node could take it along, now or later.
func (p *Planner) route(m *Move, others peers) obstacle {
	r := &router{Planner: p, move: m, peers: others, candidate: p.index.Successor(m.workload.Namespace, m.Replica)}
	fence := others.fence(p.index, m.From, p.index.Eligible(r.candidate.Scheduling.Nodes))
	m.Fence = fence.names

	withVolumes := p.index.Fit(r.candidate).Outside(fence.nodes)
	for node := range withVolumes.Nodes() {
		m.To = append(m.To, node.Name)
		if len(m.To) == enoughTargets {
			break
		}
	}
	if m.To != nil || r.canGrow() {
		return obstacle{}
	}
	if wait := worthWaitingFor(withVolumes.Outlook()); wait.why != "" {
		return wait
	}

	withoutVolumes := withVolumes.WithoutVolumes()
	r.chooseClaimsToDrop(withoutVolumes)
	if m.To == nil {
		return obstacle{r.whyNoTarget(withoutVolumes), cmp.Or(p.keepingData(m), finding.Advise(
			"Add a node that suits the pod and can give it a new volume, then rebuild the replica there:",
			finding.Command("holdpoint", "explain", string(finding.WorkloadSinglePointOfFailure))))}
	}
	return r.survivorLosingData()
}

// survivorLosingData forbids a drop while a copy that would remain is being deleted.
func (r *router) survivorLosingData() obstacle {
	for _, member := range r.peers.losingData {
		if member.Name != r.move.Pod {
			return obstacle{"its data cannot follow it, and " + r.terminatingData(r.candidate.Namespace, *member),
				finding.Advise("Save that copy first:", finding.Command("holdpoint", "explain", string(finding.ClaimTerminating)))}
		}
	}
	return obstacle{}
}

// worthWaitingFor names a node that the volumes reach and whose obstacle may
// pass by itself, as when a Job ends. No data is given up while there is one.
func worthWaitingFor(outlook placement.Outlook) obstacle {
	switch outlook.Obstacle {
	case placement.Cordoned, placement.NotReady:
		return obstacle{fmt.Sprintf("node %s could take it with its volumes, but is cordoned or not ready", outlook.Node.Name),
			finding.Advise("Bring that node back, and the pod can move without loss:", finding.Command("kubectl", "describe", "node", outlook.Node.Name))}
	case placement.NoRoom, placement.HostPort:
		return obstacle{fmt.Sprintf("node %s could take it with its volumes, but %s", outlook.Node.Name, outlook.Obstacle),
			finding.Advise("Move other pods off that node, or add one like it, and the pod can move without loss:",
				finding.Command("kubectl", "describe", "node", outlook.Node.Name))}
	default:
		return obstacle{}
	}
}

// canGrow reports whether an autoscaler could add a node that the volumes
// reach. That is no help to a pod that must be apart by more than a node.
func (r *router) canGrow() bool {
	wider := func(key string) bool { return key != corev1.LabelHostname }
	return r.index.Elastic(r.candidate) && !slices.ContainsFunc(r.index.Separations(r.candidate, r.candidate), wider)
}

// chooseClaimsToDrop finds the targets that cost the fewest claims.
func (r *router) chooseClaimsToDrop(fit *placement.Fit) {
	fit = r.withSomeVolumeForEachClaim(fit)
	fewest := r.fewestToDrop(fit)
	var best []string
	for node := range fit.Nodes() {
		if len(best) == fewest && len(r.move.To) == enoughTargets {
			break
		}
		claims := r.claimsNotReaching(node)
		cheaper := best == nil || len(claims) < len(best)
		asCheap := slices.Equal(claims, best) && len(r.move.To) < enoughTargets
		if (!cheaper && !asCheap) || r.lacksNewVolumes(node, claims) != "" {
			continue
		}
		if cheaper {
			best, r.move.To = claims, nil
		}
		r.move.To = append(r.move.To, node.Name)
	}
	for _, name := range best {
		claim, volume := r.snapshot.Claim(r.candidate.Namespace, name), r.snapshot.VolumeOf(r.candidate.Namespace, name)
		r.move.Drop = append(r.move.Drop, Loss{Claim: name, UID: claim.UID, Volume: volume.Name, Reclaim: volume.Reclaim})
	}
}

// withSomeVolumeForEachClaim rules out at once the nodes on which a claim could
// have neither its own volume nor a new one.
func (r *router) withSomeVolumeForEachClaim(fit *placement.Fit) *placement.Fit {
	if !r.snapshot.Coverage.Has(cluster.KindStorageClass) {
		return fit
	}
	for i, spec := range r.specs(r.move.Replica.Claims) {
		fit = fit.Within(r.index.Reach(r.candidate.Volumes[i].Reach), r.storage().Serving(spec))
	}
	return fit
}

// fewestToDrop returns a number of claims that no node can better: those whose
// volumes reach none of the nodes, and at least one.
func (r *router) fewestToDrop(fit *placement.Fit) int {
	stuck := 0
	for _, volume := range r.candidate.Volumes {
		if fit.Within(r.index.Reach(volume.Reach)).Outlook().Obstacle != placement.NoObstacle {
			stuck++
		}
	}
	return max(stuck, 1)
}

// claimsNotReaching returns the replica's claims whose volumes cannot be used from a node.
func (r *router) claimsNotReaching(node *cluster.Node) []string {
	var claims []string
	// Every claim has a volume, or there would be no route to look for.
	for i, volume := range r.candidate.Volumes {
		if !r.index.Reach(volume.Reach).Has(node.Name) {
			claims = append(claims, r.move.Replica.Claims[i])
		}
	}
	return claims
}

// lacksNewVolumes says why a node cannot have new volumes for claims, or returns "".
// A dump without StorageClasses cannot tell; a live move insists on them.
func (r *router) lacksNewVolumes(node *cluster.Node, claims []string) string {
	if !r.snapshot.Coverage.Has(cluster.KindStorageClass) {
		return ""
	}
	if !slices.Equal(claims, r.ordered) {
		r.ordered, r.order = claims, r.storage().Order(r.specs(claims))
	}
	switch {
	case r.order == nil:
		return "is not sure of a replacement volume without a WaitForFirstConsumer storage class"
	case !r.order.FilledOn(node):
		return "has no replacement volume"
	}
	return ""
}

// specs are what new claims would ask for, which their template decides.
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

// whyNoTarget says what is wrong with the first few nodes that would improve the spread.
func (r *router) whyNoTarget(fit *placement.Fit) string {
	var reasons []string
	for node := range fit.Suitable() {
		obstacle := fit.On(node)
		why := obstacle.String()
		if obstacle == placement.NoObstacle {
			why = r.lacksNewVolumes(node, r.claimsNotReaching(node))
		}
		reasons = append(reasons, node.Name+" "+why)
		if len(reasons) == enoughTargets {
			break
		}
	}
	if reasons == nil {
		return "no node that suits it would improve the spread"
	}
	return "no node can take it: " + finding.List(reasons)
}
