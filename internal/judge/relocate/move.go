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

// MoveFrom plans to take a replica away from a node. The node is given, not
// looked up, so that a move can be planned again once the pod has left it.
func (p *Planner) MoveFrom(w *cluster.Workload, replica cluster.Replica, from string) Move {
	m := Move{Pod: replica.Name, From: from, Replica: replica, workload: w}
	for _, name := range replica.Claims {
		if claim := p.snapshot.Claim(w.Namespace, name); claim != nil && templateOf(replica, name) != nil {
			m.Claims = append(m.Claims, claim)
		}
	}
	if found := p.firstObstacle(&m); found.why != "" {
		m.Obstacle, m.wayOut = found.why, found.wayOut
		m.To, m.Fence, m.Drop = nil, nil, nil
		return m
	}
	if m.Drop != nil {
		m.keepData = p.keepingData(&m)
	}
	m.Obstacle = notOurs(&m)
	return m
}

// firstObstacle also routes the move, if it gets that far.
func (p *Planner) firstObstacle(m *Move) obstacle {
	if found := p.unknowable(m); found.why != "" {
		return found
	}
	others := p.peersOf(m)
	if found := p.immovable(m, others); found.why != "" {
		return found
	}
	return p.route(m, others)
}

// templateOf returns the template from which a replica's claim is made, or nil.
func templateOf(replica cluster.Replica, claim string) *cluster.ClaimTemplate {
	if replica.Set == nil {
		return nil
	}
	for i := range replica.Set.ClaimTemplates {
		if template := &replica.Set.ClaimTemplates[i]; claim == template.Name+"-"+replica.Name {
			return template
		}
	}
	return nil
}

// unknowable names what the Snapshot lacks for a plan.
func (p *Planner) unknowable(m *Move) obstacle {
	if len(p.snapshot.Nodes) == 0 {
		return notInInput("the nodes are")
	}
	for _, name := range m.Replica.Claims {
		switch claim := p.snapshot.Claim(m.workload.Namespace, name); {
		case claim == nil:
			return notInInput("claim " + name + " is")
		case claim.Volume == "":
			return obstacle{fmt.Sprintf("claim %s has no volume", name),
				finding.Advise("See why the claim is not bound:", finding.Kubectl(claim.Namespace, "describe", "pvc", name))}
		case p.snapshot.VolumeOf(claim.Namespace, name) == nil:
			return notInInput("the volume of claim " + name + " is")
		}
	}
	return obstacle{}
}

// immovable names what keeps a replica in place, whichever nodes there are.
func (p *Planner) immovable(m *Move, others peers) obstacle {
	if !others.exist() || (m.Claims != nil && !others.holdData()) {
		return obstacle{"it is the only replica with data, and so holds the only copy",
			cmp.Or(p.keepingData(m), finding.Advise("Add a replica with a copy of the data on another node, or make this one's node suit it:",
				finding.Command("kubectl", "describe", "node", m.From)))}
	}
	for _, name := range m.Replica.Claims {
		volume := p.snapshot.VolumeOf(m.workload.Namespace, name)
		switch {
		case others.useClaim(name) && (!attachesWidely(volume) || p.index.TiedToNode(volume)):
			return obstacle{fmt.Sprintf("claim %s is shared with another replica, and its volume serves one node at a time", name),
				finding.Advise("Copy the data to a ReadWriteMany volume that several nodes can use, or give each replica a claim of its own, as a StatefulSet does. " +
					"Or run one replica, and accept its downtime in a drain.")}
		case volume.OnNode && p.index.Reach(volume.Reach).Len() > 1:
			return obstacle{fmt.Sprintf("the volume of claim %s is a directory that is not tied to its node, so elsewhere the pod would start without its data", name),
				finding.Advise("Copy the data to a volume that can follow the pod, or copy this directory to the new node while the pod is stopped:",
					finding.Command("kubectl", "describe", "pv", volume.Name))}
		}
	}
	return obstacle{}
}

func attachesWidely(volume *cluster.Volume) bool {
	return slices.Contains(volume.AccessModes, corev1.ReadWriteMany) || slices.Contains(volume.AccessModes, corev1.ReadOnlyMany)
}

// whyKeepClaims says why a replica may not lose its claims, or returns "".
func (m *Move) whyKeepClaims() string {
	groups := m.workload.GroupsOf(m.Pod)
	if groups == nil {
		return "it is in no group"
	}
	for _, g := range groups {
		isCopy := func(r cluster.Replica) bool { return r.HoldsData && r.Name != m.Pod }
		switch {
		case !g.Rebuilds:
			return g.WhyNoRebuild
		case !slices.ContainsFunc(g.Members, isCopy):
			return "no other replica" + g.Of() + " holds a copy of its data"
		}
	}
	return ""
}

const primaryStays = "it is the primary"

// notOurs says why a move that would help must be left to someone else.
func notOurs(m *Move) string {
	fence := corev1.Taint{Key: cluster.FenceTaint, Effect: corev1.TaintEffectNoSchedule}
	for _, loss := range m.Drop {
		if why := m.whyKeepClaims(); why != "" {
			return fmt.Sprintf("the volume of claim %s cannot follow, and %s", loss.Claim, why)
		}
		if m.Replica.Set != nil && templateOf(m.Replica, loss.Claim) == nil {
			return fmt.Sprintf("the volume of claim %s cannot follow, and the claim is shared, not made by the StatefulSet for this pod", loss.Claim)
		}
	}
	switch {
	case m.Replica.Primary:
		return primaryStays
	case m.Replica.Set == nil:
		return "it does not belong to a StatefulSet"
	case len(m.Replica.Claims) == 0:
		return "it has no claim to carry the consent"
	case m.Claims == nil:
		return "its claims are all shared, so consent on them names no one pod"
	case m.Fence != nil && placement.Tolerates(m.Replica.Scheduling().Nodes, fence):
		return "it tolerates the taint " + cluster.FenceTaint + ", so nothing would keep it off its node"
	}
	return ""
}
