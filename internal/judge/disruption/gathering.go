package disruption

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// An evicted member can land beside a peer whose node is yet to be drained. This
// file says what that does to a group, and when the scheduler has no other choice.

// together evicts some members of a group at once while all is well, wherever they
// are. stranded has the names of those that have nowhere to go.
func (v *View) together(workload *cluster.Workload, g *cluster.Group, members []cluster.Replica, stranded map[string]bool) []Harm {
	w := v.worldAtRest()
	var queue []*Departure
	for _, member := range members {
		d := w.departureOf(workload, member)
		if stranded[member.Name] {
			d.Certainty, d.Obstacle = StaysAway, placement.VolumeAffinity
		}
		// The API server evicts no pod that has several budgets.
		if len(v.budgetsOfPod(member.Pod)) < 2 {
			queue = append(queue, d)
		}
	}
	return w.runAlone(g, queue).harms()
}

// LeaveInTurn reports whether the rules keep a group up when some members that can
// start elsewhere are evicted together.
func (v *View) LeaveInTurn(w *cluster.Workload, g *cluster.Group, members []cluster.Replica) bool {
	return len(v.together(w, g, members, nil)) == 0
}

// Exposure returns the outage that comes of draining all of a group's nodes together,
// or nil if its rules keep it up. It is nil too if the group cannot spare even one.
func (v *View) Exposure(g *cluster.Group) *Harm { return v.exposures()[g] }

func (v *View) findExposures() map[*cluster.Group]*Harm {
	exposures := map[*cluster.Group]*Harm{}
	for _, w := range v.Workloads {
		for i := range w.Groups {
			g := &w.Groups[i]
			if g.Desired < 2 || !knowsGroups(w) || !g.UpWithoutAny(1) || !g.KeepsData() {
				continue
			}
			if harms := v.together(w, g, g.Members, nil); len(harms) > 0 && harms[0].Grave() {
				exposures[g] = &harms[0]
			}
		}
	}
	return exposures
}

// mostTries bounds the nodes that are tried for one choice. They are tried emptiest
// first, so the rest could hardly do better.
const mostTries = 16

// unavoidableGathering returns the outage of a group that has members on every node
// which they can use, and too many for one node fewer. Whichever node is first, its
// members then crowd another that is yet to be drained.
func (v *View) unavoidableGathering(workload *cluster.Workload, g *cluster.Group) *Harm {
	// A dump that holds no budget may just have left them out.
	// Of a group whose needs are a guess, the lack of one is only a warning.
	if len(g.Down) > 0 || g.Guessed() || !v.Snapshot.KnowsNodes() || !v.Snapshot.Coverage.Has(cluster.KindBudget) || len(g.Members) < 2 {
		return nil
	}
	var onNode map[string][]cluster.Replica
	tried := map[string]bool{}
	for _, member := range g.Members {
		successor := v.Placement.Successor(workload.Namespace, member)
		if count := v.Placement.CountHomes(successor); tried[member.Node()] || count < 2 || count > len(g.Members) || v.Exposure(g) == nil {
			continue
		}
		if onNode == nil {
			onNode = map[string][]cluster.Replica{}
			for _, peer := range g.Members {
				onNode[peer.Node()] = append(onNode[peer.Node()], peer)
			}
		}
		homes := slices.Collect(v.Placement.Homes(successor))
		for _, node := range homes {
			tried[node.Name] = true
		}
		if outage := v.gatheringAmong(workload, g, homes, onNode); outage != nil {
			return outage
		}
	}
	return nil
}

func (v *View) gatheringAmong(workload *cluster.Workload, g *cluster.Group, homes []*cluster.Node, onNode map[string][]cluster.Replica) *Harm {
	// A node without a member, or a surge node, takes the first to leave, and an upgraded node the rest.
	if slices.ContainsFunc(homes, func(node *cluster.Node) bool { return onNode[node.Name] == nil || v.Replaces(node) }) {
		return nil
	}
	slices.SortStableFunc(homes, func(a, b *cluster.Node) int { return len(onNode[a.Name]) - len(onNode[b.Name]) })
	var outage *Harm
	for _, first := range homes[:min(len(homes), mostTries)] {
		if outage = v.gatheringAfter(workload, g, first, homes, onNode); outage == nil {
			return nil
		}
	}
	outage.Cause, outage.Nodes = Gathered, sortedSet(Names(homes))
	return outage
}

// gatheringAfter gives each member of the first node the best place that it can
// have, and returns the outage that even that leads to, or nil.
func (v *View) gatheringAfter(workload *cluster.Workload, g *cluster.Group, first *cluster.Node, homes []*cluster.Node, onNode map[string][]cluster.Replica) *Harm {
	w := v.World()
	w.placement.Cordon(first)
	arrived := map[string][]cluster.Replica{}
	for _, member := range onNode[first.Name] {
		d := w.departureFrom(Member{member.Pod, workload})
		fit, tries := w.placement.Fit(d.Successor), 0
		var outage *Harm
		for _, node := range homes {
			if node == first || tries == mostTries || fit.On(node) != placement.NoObstacle {
				continue
			}
			tries++
			harms := v.together(workload, g, slices.Concat(arrived[node.Name], []cluster.Replica{member}, onNode[node.Name]), nil)
			if len(harms) == 0 {
				outage, arrived[node.Name] = nil, append(arrived[node.Name], d.Replica)
				w.placement.Bind(d.Successor, node)
				break
			}
			outage = &harms[0]
		}
		// A member with other homes than these may have a better one there.
		if outage != nil && fit.Outlook().Count <= len(homes)-1 && v.Placement.CountHomes(d.Successor) <= len(homes) {
			return outage
		}
	}
	return nil
}
