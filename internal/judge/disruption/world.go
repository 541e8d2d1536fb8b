package disruption

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// World is the cluster as imagined drains have left it. Drain takes nodes away,
// and Restore brings them back. A World is not safe for concurrent use, and
// leaves its View as it was.
//
// Members keep the Snapshot's pod however often they move.
type World struct {
	view      *View
	placement *placement.Rehearsal
	// atRest takes every member to be up at the start, and budgets to be as they are then.
	atRest bool
	// planned has the nodes that are to be drained in turn.
	planned sets.Set[string]

	// successors stand in for the pods that have been evicted.
	successors map[podKey]*cluster.Pod
	// primary has the pods that have gained that role, or lost it.
	primary map[podKey]bool
	// residents holds what a drain would evict from each node that has changed.
	residents map[string][]Member
	// upgraded has the nodes that have been through their drain.
	upgraded map[string]bool
	// away has the evicted pods that are not up again.
	away map[missedBy][]*Departure
	// evicted are the pods of the drain under way, and pending those of earlier
	// drains that wait for a node.
	evicted, pending []*Departure

	// These three hold of the Snapshot, whatever is drained.
	healthyPods  answers[int]
	guarded      answers[bool]
	afterRestart answers[[]Harm]

	work int
}

// missedBy is a group, a budget or a Dependency: whatever counts the pods that are away.
type missedBy struct {
	group      *cluster.Group
	budget     *Budget
	dependency *Dependency
}

type podKey struct {
	workload *cluster.Workload
	name     string
}

// answers keeps what a question gave for each workload. One that reads all the
// workload's pods would otherwise do so again at the eviction of each.
type answers[V any] map[*cluster.Workload]V

func (a *answers[V]) of(workload *cluster.Workload, ask func(*cluster.Workload) V) V {
	answer, known := (*a)[workload]
	if !known {
		if *a == nil {
			*a = answers[V]{}
		}
		answer = ask(workload)
		(*a)[workload] = answer
	}
	return answer
}

// World starts from the cluster as it is.
func (v *View) World() *World {
	return &World{view: v, placement: v.Placement.Rehearse(), away: map[missedBy][]*Departure{}}
}

func (v *View) worldAtRest() *World {
	w := v.World()
	w.atRest = true
	return w
}

// Upgrade starts a World whose nodes will be drained and restored in turn. choose picks
// among the nodes that an evicted pod fits on.
func (v *View) Upgrade(nodes []*cluster.Node, choose func(placement.Candidate, *placement.Fit) *cluster.Node) *World {
	w := v.World()
	w.placement.Choose, w.planned, w.pending = choose, sets.New(Names(nodes)...), v.awaitingCordons().all
	w.successors, w.primary, w.residents, w.upgraded = map[podKey]*cluster.Pod{}, map[podKey]bool{}, map[string][]Member{}, map[string]bool{}
	return w
}

// fork returns a function that takes back the drains and the surge nodes since. Nothing
// may be restored meanwhile.
func (w *World) fork() (discard func()) {
	away, evicted, discardPlacement := w.away, w.evicted, w.placement.Fork()
	w.away = maps.Clone(away)
	return func() {
		discardPlacement()
		w.away, w.evicted = away, evicted
	}
}

// Work counts the steps taken so far. Each is about as costly as finding one pod a node.
func (w *World) Work() int { return w.work }

// Upgraded reports whether a node is new, or has been through its drain.
func (w *World) Upgraded(node string) bool {
	return w.upgraded[node] || w.view.Snapshot.Node(node) == nil
}

// Residents returns the pods that a drain of a node would evict now, in no order.
// The caller must not change the result.
func (w *World) Residents(node string) []Member {
	if pods, changed := w.residents[node]; changed {
		return pods
	}
	return w.view.residents()[node]
}

// PodsOn returns the Residents of some nodes, by workload and name.
func (w *World) PodsOn(nodes ...string) []Member {
	var pods []Member
	for _, node := range nodes {
		pods = append(pods, w.Residents(node)...)
	}
	slices.SortFunc(pods, compareMembers)
	return pods
}

// now returns one of the Snapshot's replicas as the drains have left it.
func (w *World) now(workload *cluster.Workload, replica cluster.Replica) cluster.Replica {
	key := podKey{workload, replica.Name}
	if primary, changed := w.primary[key]; changed {
		replica.Primary = primary
	}
	if successor := w.successors[key]; successor != nil {
		replica.Pod, replica.OnDownNode, replica.OnDeletedNode = successor, false, false
	}
	return replica
}

// downBefore returns the members of a group that were down before the first drain,
// and still are.
func (w *World) downBefore(workload *cluster.Workload, g *cluster.Group) []cluster.Replica {
	if w.atRest {
		return nil
	}
	var down []cluster.Replica
	for _, member := range g.Down {
		if now := w.now(workload, member); !now.Healthy() {
			down = append(down, now)
		}
	}
	return down
}

func (w *World) awayFrom(g *cluster.Group) []*Departure { return w.away[missedBy{group: g}] }
func (w *World) awayUnder(b *Budget) []*Departure       { return w.away[missedBy{budget: b}] }
func (w *World) awayBehind(d *Dependency) []*Departure  { return w.away[missedBy{dependency: d}] }

func (d *Departure) missedBy() []missedBy {
	var all []missedBy
	if d.Budget != nil {
		all = append(all, missedBy{budget: d.Budget})
	}
	for _, g := range d.groups {
		all = append(all, missedBy{group: g})
	}
	for _, dependency := range d.dependencies {
		all = append(all, missedBy{dependency: dependency})
	}
	return all
}

func (w *World) leave(d *Departure) {
	for _, by := range d.missedBy() {
		w.away[by] = append(w.away[by], d)
	}
}

// stopWaitingFor takes some pods off the lists of those that are away.
func (w *World) stopWaitingFor(back []*Departure) {
	isBack, lists := map[podKey]bool{}, sets.New[missedBy]()
	for _, d := range back {
		isBack[d.key()] = true
		lists.Insert(d.missedBy()...)
	}
	for by := range lists {
		// A deadlock or a fork may still hold the old list.
		w.away[by] = slices.DeleteFunc(slices.Clone(w.away[by]), func(d *Departure) bool { return isBack[d.key()] })
		if len(w.away[by]) == 0 {
			delete(w.away, by)
		}
	}
}
