package disruption

import (
	"cmp"
	"maps"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Forecast returns what the drain of each node does to a workload, and what the
// upgrade of them all does whatever the scheduler chooses. Only what it calls
// certain can be certain in a plan. The caller must not change the result.
func (v *View) Forecast(w *cluster.Workload) []Harm { return v.forecast()[w] }

func (v *View) makeForecast() map[*cluster.Workload][]Harm {
	harms := map[*cluster.Workload][]Harm{}
	suspects := v.findSuspects()
	for _, at := range slices.SortedFunc(maps.Keys(suspects), func(a, b namespaceOnNode) int {
		return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(a.namespace, b.namespace))
	}) {
		r := v.World().drainPods([]string{at.node}, v.podsThatMatter(at, suspects[at]))
		found := r.harms()
		for _, d := range r.barred {
			found = append(found, d.losses...)
		}
		for _, h := range found {
			// That a peer is down is no forecast: the rollout check sees it.
			if h.Cause != PeersDown && h.Workload.Namespace == at.namespace {
				harms[h.Workload] = append(harms[h.Workload], h)
			}
		}
	}
	for _, w := range v.Workloads {
		if w.Stateful {
			harms[w] = v.addHarmsOfUpgrade(w, harms[w])
		}
	}
	return harms
}

// podsThatMatter returns those of a node that can bear on what its drain does to some workloads.
func (v *View) podsThatMatter(at namespaceOnNode, suspected map[*cluster.Workload]bool) []Member {
	pods := v.World().PodsOn(at.node)
	withNeighbours := slices.ContainsFunc(pods, func(m Member) bool {
		if !suspected[m.Workload] {
			return false
		}
		replica, _ := m.Replica()
		return v.restsOnNeighbours(m.Namespace, replica)
	})
	return slices.DeleteFunc(pods, func(m Member) bool {
		isNeighbour := withNeighbours && m.Namespace == at.namespace
		return !suspected[m.Workload] && !isNeighbour && !v.IsOnlyCreator(m.Pod)
	})
}

// addHarmsOfUpgrade adds those that no one drain decides.
func (v *View) addHarmsOfUpgrade(w *cluster.Workload, harms []Harm) []Harm {
	for _, replica := range w.Replicas {
		harms = append(harms, v.losses(w, replica)...)
	}
	for i := range w.Groups {
		g := &w.Groups[i]
		isCrowded := slices.ContainsFunc(harms, func(h Harm) bool { return h.Group == g && h.Kind == v1.CostOutage })
		if outage := v.unavoidableGathering(w, g); outage != nil && !isCrowded {
			harms = append(harms, *outage)
		}
		// A member that is lost anyway leaves its place to another.
		losesOne := slices.ContainsFunc(harms, func(h Harm) bool { return h.Kind == v1.CostLost && h.Loss.Cause != Displaced })
		if loss := v.unavoidableBar(w, g); loss != nil && !losesOne {
			harms = append(harms, *loss)
		}
	}
	return append(harms, v.afterRestart(w)...)
}

// namespaceOnNode is pods whose evictions can bear on one another, since neither a
// group nor a budget spans namespaces.
type namespaceOnNode struct{ namespace, node string }

type suspects map[namespaceOnNode]map[*cluster.Workload]bool

func (s suspects) add(w *cluster.Workload, node string) {
	at := namespaceOnNode{w.Namespace, node}
	if s[at] == nil {
		s[at] = map[*cluster.Workload]bool{}
	}
	s[at][w] = true
}

// findSuspects returns the workloads whose pods on a node are worth a rehearsal.
// Most have too few there for a group to go down, or for a rule to hold one.
func (v *View) findSuspects() suspects {
	found := suspects{}
	onNode := map[string]int{}
	for _, w := range v.Workloads {
		clear(onNode)
		needsEveryMember := slices.ContainsFunc(w.Groups, func(g cluster.Group) bool { return g.Desired > 1 && !g.UpWithoutAny(1) })
		for _, replica := range w.Replicas {
			onNode[replica.Node()]++
			if replica.Node() != "" && (onNode[replica.Node()] > 1 || needsEveryMember || v.restsOnNeighbours(w.Namespace, replica)) {
				found.add(w, replica.Node())
			}
		}
	}
	awaiting := map[namespaceOnNode]int{}
	for node, waiters := range v.awaitingCordons().byNode {
		for _, d := range waiters {
			found.add(d.Workload, node)
			awaiting[namespaceOnNode{d.Workload.Namespace, node}]++
		}
	}
	for _, b := range v.Budgets() {
		clear(onNode)
		for _, m := range b.Members {
			onNode[m.Node]++
		}
		for _, m := range b.Members {
			if m.Node != "" && onNode[m.Node]+awaiting[namespaceOnNode{m.Namespace, m.Node}] > max(b.Slack, 1) {
				found.add(m.Workload, m.Node)
			}
		}
	}
	for _, d := range v.dependencies().all {
		for _, m := range d.gathered() {
			found.add(m.Workload, m.Node)
		}
	}
	return found
}

// Tally counts the workloads that an upgrade costs something, though nothing blocks it.
type Tally struct{ SingleReplica, Downtime, PossibleHarm bool }

// Tally says under which counts a workload falls.
func (v *View) Tally(w *cluster.Workload) Tally {
	var tally Tally
	for _, h := range slices.Concat(v.Forecast(w), v.hangs().of[w]) {
		tally.Downtime = tally.Downtime || !h.Grave()
		tally.PossibleHarm = tally.PossibleHarm || (h.Grave() && !h.Certain)
	}
	for _, replica := range w.Replicas {
		if cause := v.CauseOfDowntime(w, replica); cause != "" && replica.Healthy() {
			tally.Downtime, tally.SingleReplica = true, tally.SingleReplica || cause == OnlyReplica
		}
	}
	for i := range w.Groups {
		tally.PossibleHarm = tally.PossibleHarm || v.drifterOf(w, &w.Groups[i], 1).mayGather()
	}
	return tally
}
