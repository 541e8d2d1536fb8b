package relocate

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// membership sums up the members of some groups. The replicas that are in just
// those groups share it, so that planning for them all takes linear time.
type membership struct {
	groups []*cluster.Group
	byName map[string]*cluster.Replica
	// onNode counts the members by the node that they are on, or must come back to.
	onNode     map[string]int
	usingClaim map[string]int
	withData   int
	// losingData are the members with a claim or a volume that is being deleted.
	losingData []*cluster.Replica
	fences     map[fenceRule]fence
}

// peers are the other members of a moving replica's groups.
type peers struct {
	*membership
	// self is the moving replica as the membership counts it, and home is its node
	// there. Both are zero if it is in no group.
	self cluster.Replica
	home string
}

// peersOf remembers only the last membership, as the replicas of a group are
// nearly always planned for in a row.
func (p *Planner) peersOf(m *Move) peers {
	groups := m.workload.GroupsOf(m.Pod)
	if p.lastMembership == nil || !slices.Equal(p.lastMembership.groups, groups) {
		p.lastMembership = p.newMembership(m.workload.Namespace, groups)
	}
	others := peers{membership: p.lastMembership}
	if self := others.byName[m.Pod]; self != nil {
		others.self, others.home = *self, p.index.Home(m.workload.Namespace, *self)
	}
	return others
}

func (p *Planner) newMembership(namespace string, groups []*cluster.Group) *membership {
	all := &membership{
		groups: groups, byName: map[string]*cluster.Replica{}, onNode: map[string]int{}, usingClaim: map[string]int{}, fences: map[fenceRule]fence{},
	}
	for _, g := range groups {
		for i := range g.Members {
			member := &g.Members[i]
			if all.byName[member.Name] != nil {
				continue
			}
			all.byName[member.Name] = member
			if node := p.index.Home(namespace, *member); node != "" {
				all.onNode[node]++
			}
			for j, claim := range member.Claims {
				// A pod can mount one claim twice.
				if !slices.Contains(member.Claims[:j], claim) {
					all.usingClaim[claim]++
				}
			}
			if member.HoldsData {
				all.withData++
			}
			if p.terminatingData(namespace, *member) != "" {
				all.losingData = append(all.losingData, member)
			}
		}
	}
	return all
}

// withoutSelf takes the moving replica out of a count of members, if it is in it.
func withoutSelf(members int, includesSelf bool) int {
	if includesSelf {
		return members - 1
	}
	return members
}

func (o peers) exist() bool { return len(o.byName) > 1 }

func (o peers) holdData() bool { return withoutSelf(o.withData, o.self.HoldsData) > 0 }

func (o peers) useClaim(name string) bool {
	return withoutSelf(o.usingClaim[name], slices.Contains(o.self.Claims, name)) > 0
}

func (o peers) countOn(node string) int {
	return withoutSelf(o.onNode[node], node != "" && node == o.home)
}

// fence is the nodes that a moving pod is kept off.
type fence struct {
	names []string
	nodes *placement.NodeSet
}

// fenceRule picks the eligible nodes that hold at least some number of members,
// plus one node and minus another. Most replicas of a group have the same one.
type fenceRule struct {
	eligible    *placement.NodeSet
	atLeast     int
	plus, minus string
}

// fence returns the nodes that hold as many of the peers as the one being left
// does, and at least one. That one is fenced even if a taint keeps the pod off
// it already, since the taint's owner may lift it.
func (o peers) fence(index *placement.Index, from string, eligible *placement.NodeSet) fence {
	rule := fenceRule{eligible: eligible, atLeast: max(o.countOn(from), 1)}
	if o.countOn(from) > 0 && !eligible.Has(from) {
		rule.plus = from
	}
	if o.countOn(o.home) < rule.atLeast {
		rule.minus = o.home
	}
	if known, ok := o.fences[rule]; ok {
		return known
	}
	var names []string
	for node, members := range o.onNode {
		crowded := members >= rule.atLeast && node != rule.minus
		if node == rule.plus || (crowded && eligible.Has(node)) {
			names = append(names, node)
		}
	}
	slices.Sort(names)
	o.fences[rule] = fence{slices.Clip(names), index.Named(names...)}
	return o.fences[rule]
}
