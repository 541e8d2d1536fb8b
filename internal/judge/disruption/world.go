package disruption

import (
	"cmp"
	"slices"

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
	planned map[string]bool

	// successors stand in for the pods that have been evicted.
	successors map[podKey]*cluster.Pod
	// primary has the pods that have gained that role, or lost it.
	primary map[podKey]bool
	// residents holds what a drain would evict from each node that has changed.
	residents map[string][]Member
	// upgraded has the nodes that no later drain takes, the surge nodes among them.
	upgraded map[string]bool
	// These three have the evicted pods that are not up again.
	awayFrom   map[*cluster.Group][]*Departure
	awayUnder  map[*Budget][]*Departure
	awayBehind map[*Dependency][]*Departure
	// evicted are the pods of the drain under way, and pending those of earlier
	// drains that wait for a node.
	evicted, pending []*Departure

	// These three hold of the Snapshot, whatever is drained.
	healthyPods  answers[int]
	guarded      answers[bool]
	afterRestart answers[Cause]

	// undo is nil outside a Fork.
	undo *[]func()
	work int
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
func (v *View) World() *World { return &World{view: v, placement: v.Placement.Rehearse()} }

// Upgrade starts a World whose nodes will be drained in turn. choose picks among the
// nodes that an evicted pod fits on.
func (v *View) Upgrade(nodes []*cluster.Node, choose func(placement.Candidate, *placement.Fit) *cluster.Node) *World {
	w := v.World()
	w.placement.Choose, w.planned, w.pending = choose, map[string]bool{}, v.awaitingCordons().all
	for _, node := range nodes {
		w.planned[node.Name] = true
	}
	return w
}

// Fork returns a function that takes back all that is done until it is called.
func (w *World) Fork() (discard func()) {
	outer, undo, evicted, pending := w.undo, []func(){}, w.evicted, w.pending
	discardPlacement := w.placement.Fork()
	w.undo, w.evicted, w.pending = &undo, slices.Clip(evicted), slices.Clip(pending)
	return func() {
		for _, step := range slices.Backward(undo) {
			step()
		}
		discardPlacement()
		w.undo, w.evicted, w.pending = outer, evicted, pending
	}
}

// put is the only way in which a drain changes a World's maps, so that a Fork sees it.
func put[K comparable, V any](w *World, entries *map[K]V, key K, value V) {
	if *entries == nil {
		*entries = map[K]V{}
	}
	if old, had := (*entries)[key]; w.undo != nil && had {
		*w.undo = append(*w.undo, func() { (*entries)[key] = old })
	} else if w.undo != nil {
		*w.undo = append(*w.undo, func() { delete(*entries, key) })
	}
	(*entries)[key] = value
}

// Work counts the steps taken so far. Each is about as costly as finding one pod a node.
func (w *World) Work() int { return w.work }

// Upgraded reports whether a node is new, or has been through its drain.
func (w *World) Upgraded(node string) bool { return w.upgraded[node] }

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

func compareMembers(a, b Member) int {
	return cmp.Or(a.Workload.Compare(b.Workload.Ref), cmp.Compare(a.Name, b.Name))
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

func (w *World) leave(d *Departure) {
	for _, g := range d.groups {
		put(w, &w.awayFrom, g, append(w.awayFrom[g], d))
	}
	for _, dependency := range d.dependencies {
		put(w, &w.awayBehind, dependency, append(w.awayBehind[dependency], d))
	}
	if d.Budget != nil {
		put(w, &w.awayUnder, d.Budget, append(w.awayUnder[d.Budget], d))
	}
}

// stopWaitingFor takes some pods off the lists of those that are away.
func (w *World) stopWaitingFor(back []*Departure) {
	isBack := make(map[podKey]bool, len(back))
	for _, d := range back {
		isBack[d.key()] = true
	}
	groups, budgets, dependencies := map[*cluster.Group]bool{}, map[*Budget]bool{nil: true}, map[*Dependency]bool{}
	for _, d := range back {
		takeOff(w, &w.awayUnder, d.Budget, budgets, isBack)
		for _, g := range d.groups {
			takeOff(w, &w.awayFrom, g, groups, isBack)
		}
		for _, dependency := range d.dependencies {
			takeOff(w, &w.awayBehind, dependency, dependencies, isBack)
		}
	}
}

// takeOff shortens one list, unless it is among those that are done.
func takeOff[K comparable](w *World, away *map[K][]*Departure, key K, done map[K]bool, isBack map[podKey]bool) {
	if done[key] {
		return
	}
	done[key] = true
	var others []*Departure
	for _, d := range (*away)[key] {
		if !isBack[d.key()] {
			others = append(others, d)
		}
	}
	put(w, away, key, others)
}
