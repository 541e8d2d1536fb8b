package collectors

import (
	"iter"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/eviction"
)

// member is a pod that a budget selects.
type member struct {
	*cluster.Pod
	workload *cluster.Workload
	// shared is true when another budget selects it too.
	shared bool
}

// replica returns the place that the pod fills, and whether it will be filled
// again under the same name.
func (m member) replica() (replica cluster.Replica, kept bool) {
	replica = cluster.Replica{Name: m.Name, Pod: m.Pod, Claims: m.Claims}
	for _, set := range m.workload.Sets {
		if ordinal, ok := set.Ordinal(m.Pod); ok && set.UID == m.Owner().UID {
			replica.Set, replica.Ordinal = set, ordinal
			return replica, set.Wants(ordinal)
		}
	}
	return replica, false
}

// staying is false of a pod that has been replaced, or scaled away.
func (m member) staying() bool {
	if !m.Terminating() && !m.Finished() {
		return true
	}
	if replica, kept := m.replica(); replica.Set != nil {
		return kept
	}
	// A ReplicaSet replaces a pod at once; operators wait until it has gone.
	return m.workload.Stateful && m.Owner().Kind != cluster.KindReplicaSet
}

// byWorkload yields the runs of members that belong to one workload.
func byWorkload(members []member) iter.Seq2[*cluster.Workload, []member] {
	return func(yield func(*cluster.Workload, []member) bool) {
		for len(members) > 0 {
			w, n := members[0].workload, 1
			for n < len(members) && members[n].workload == w {
				n++
			}
			if !yield(w, members[:n]) {
				return
			}
			members = members[n:]
		}
	}
}

// absentee is a replica that a budget would count if it were Ready.
type absentee struct {
	cluster.Replica
	workload *cluster.Workload
}

// guarded is a budget with the pods that it selects.
type guarded struct {
	*cluster.Budget
	members []member
	down    []absentee
	// full is how many pods the budget counts when all is well, needed how many
	// it insists on, and slack how many it then lets go.
	full, needed, slack int
}

// absence is how many of a workload's pods count as healthy, and its replicas
// that do not.
type absence struct {
	healthy int
	down    []cluster.Replica
}

func absenceOf(w *cluster.Workload, known map[*cluster.Workload]absence) absence {
	a, ok := known[w]
	if ok {
		return a
	}
	for _, pod := range w.Pods {
		if eviction.Counts(pod) {
			a.healthy++
		}
	}
	for _, replica := range w.Replicas {
		if replica.Pod == nil || !eviction.Counts(replica.Pod) {
			a.down = append(a.down, replica)
		}
	}
	known[w] = a
	return a
}

// survey works out what the budget allows at best. That takes the spec and
// the workloads, since the status forgets a pod as soon as it is missing.
func (g *guarded) survey(known map[*cluster.Workload]absence, fromFiles bool) {
	healthy, whole := 0, true
	for w, members := range byWorkload(g.members) {
		counted := 0
		for _, m := range members {
			if eviction.Counts(m.Pod) {
				counted++
			} else if m.staying() {
				replica, _ := m.replica()
				g.down = append(g.down, absentee{replica, w})
			}
		}
		a := absenceOf(w, known)
		g.addUnselected(w, a.down, counted == a.healthy)
		healthy, whole = healthy+counted, whole && counted == a.healthy
	}
	g.full = healthy + len(g.down)
	if eviction.Blank(g.Budget) {
		g.Budget = eviction.Compute(g.Budget, g.scale(), healthy)
	}
	if fromFiles {
		// A dump may hold only some of the pods that the controller counted.
		g.full = max(g.full, g.CurrentHealthy)
	}
	expected := g.full
	if eviction.Scaled(g.Budget) {
		expected = g.ExpectedPods
		// The controllers' size leaves out a surge, and includes what is missing.
		if whole && expected > 0 && !slices.ContainsFunc(g.members, member.bare) {
			g.full = expected
		}
	}
	best := eviction.Compute(g.Budget, expected, g.full)
	g.needed, g.slack = best.DesiredHealthy, best.DisruptionsAllowed
}

func (m member) bare() bool { return m.Owner().Kind == "" }

// addUnselected adds the replicas that are missing, or that will get the
// budget's labels from their operator once they are up.
func (g *guarded) addUnselected(w *cluster.Workload, down []cluster.Replica, selectsAllReady bool) {
	for _, replica := range down {
		if replica.Pod != nil && g.Selector.Matches(replica.Pod.Labels) {
			continue
		}
		if selectsAllReady || replica.Set == nil || g.Selector.Matches(replica.Labels()) {
			g.down = append(g.down, absentee{replica, w})
		}
	}
}

// scale stands in for the expected pods of a budget that has no status.
func (g *guarded) scale() int {
	if eviction.Scaled(g.Budget) && !slices.ContainsFunc(g.members, func(m member) bool { return !m.bare() }) {
		return 0
	}
	return g.full
}

// growing is true while an operator asks for more pods than it has yet made.
func (g *guarded) growing() bool { return g.Owner().Kind != "" && g.needed > g.full && len(g.down) > 0 }

// refused returns the pods that a drain would fail to evict now, for no other
// reason than this budget.
func (g *guarded) refused() []member {
	return g.drained(func(m member) bool { return eviction.Ask(m.Pod, []*cluster.Budget{g.Budget}) != eviction.Allowed })
}

// heldAtBest returns the pods that a budget without slack holds. A surge or a
// stale status may let a Ready one go, but only for a moment.
func (g *guarded) heldAtBest() []member {
	return g.drained(func(m member) bool {
		return m.Healthy() || eviction.Ask(m.Pod, []*cluster.Budget{g.Budget}) != eviction.Allowed
	})
}

func (g *guarded) drained(keep func(member) bool) []member {
	var kept []member
	for _, m := range g.members {
		if !m.shared && eviction.Drained(m.Pod) && keep(m) {
			kept = append(kept, m)
		}
	}
	return kept
}
