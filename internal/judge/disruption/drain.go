package disruption

import (
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Deadlock is a rule that waits for evicted pods which have nowhere to go.
type Deadlock struct {
	Hold
	Stranded []*Departure
	// Left are the pods that stay on their nodes.
	Left      []*Departure
	Certainty Certainty
}

// Begun reports whether some of the stranded pods were evicted before this drain.
func (d *Deadlock) Begun() bool {
	return slices.ContainsFunc(d.Stranded, func(s *Departure) bool { return s.Earlier })
}

// drain is some evictions that were asked for together.
type drain struct {
	*World
	// waiting are those that have not been let go yet.
	waiting []line
	// absences has, for each group, the members that were down after each round that took one.
	absences map[*cluster.Group][][]*Departure
	// settling has the members that are Ready again, and that no rule gives the time to settle.
	settling  map[*cluster.Group][]*Departure
	outages   []Harm
	deadlocks []*Deadlock
	// unserved are the Services that have been without a Ready pod.
	unserved []*Dependency
	// awaiting are the evicted pods that other pods' moves may give a node, and barred those that are lost for want of that.
	awaiting, barred []*Departure
}

// line is pods that follow one another, and that the rules treat alike. While the first
// is held so are the rest, and a round need not ask about each of a thousand replicas.
type line struct {
	pods []*Departure
	// hold is the latest refusal, and awaits the evicted pods that it waits for.
	hold   Hold
	awaits []*Departure
}

func (w *World) lineUp(queue []*Departure) []line {
	var lines []line
	for len(queue) > 0 {
		n := 1
		for n < len(queue) && w.rulesTreatAlike(queue[0], queue[n]) {
			n++
		}
		lines, queue = append(lines, line{pods: queue[:n]}), queue[n:]
	}
	return lines
}

// next takes the first pod off the line. The one behind it has waited for as long.
func (l *line) next() *Departure {
	first := l.pods[0]
	if l.pods = l.pods[1:]; len(l.pods) > 0 {
		l.pods[0].begins = first.begins
	}
	return first
}

// drainPods cordons some nodes, and evicts some of their pods.
func (w *World) drainPods(nodes []string, pods []Member) *drain {
	var cordoned []*cluster.Node
	for _, name := range nodes {
		if node := w.view.Snapshot.Node(name); node != nil {
			w.placement.Cordon(node)
			cordoned = append(cordoned, node)
		}
		for _, earlier := range w.view.awaitingCordons().byNode[name] {
			w.leave(earlier)
		}
	}
	queue := make([]*Departure, len(pods))
	for i, m := range pods {
		queue[i] = w.departureFrom(m)
		// The order matters only where a rule can hold a pod back.
		if d := queue[i]; d.Budget != nil || d.guarded || d.protected || w.view.IsOnlyCreator(m.Pod) {
			w.foresee(d)
		}
	}
	r := w.run(queue)
	r.repeatForEachGroup(queue)
	r.noteBarred(cordoned)
	return r
}

// repeatForEachGroup evicts each group's members again, by themselves. No one order is the
// worst for all the groups under a budget: the pods of the others may always come last.
func (r *drain) repeatForEachGroup(queue []*Departure) {
	var groups []*cluster.Group
	members := map[*cluster.Group][]*Departure{}
	for _, d := range queue {
		for _, g := range d.groups {
			if members[g] = append(members[g], d); len(members[g]) == 2 && !r.isDown(g) {
				groups = append(groups, g)
			}
		}
	}
	for _, g := range groups {
		w := r.view.worldAtRest()
		w.successors = r.successors
		var again []*Departure
		for _, d := range members[g] {
			again = append(again, new(*d))
		}
		repeated := w.runAlone(g, again)
		r.outages, r.absences[g] = append(r.outages, repeated.outages...), append(r.absences[g], repeated.absences[g]...)
	}
}

// runAlone evicts some members of a group, and nobody else. They go nowhere in particular.
// It changes the Departures.
func (w *World) runAlone(g *cluster.Group, members []*Departure) *drain {
	only := []*cluster.Group{g}
	for _, d := range members {
		d.From, d.groups, d.dependencies = nil, only, nil
	}
	return w.run(members)
}

// run evicts what the rules allow, lets the successors start, and asks again, until
// no pod is left. It takes somebody to get off the pods that are held for good.
func (w *World) run(queue []*Departure) *drain {
	inWorstOrder(queue)
	r := &drain{World: w, waiting: w.lineUp(queue), absences: map[*cluster.Group][][]*Departure{}, settling: map[*cluster.Group][]*Departure{}}
	for len(r.waiting) > 0 {
		gone := r.evictAllowed()
		placed := r.retry()
		r.noteOutages(gone)
		r.noteUnserved(gone)
		if len(gone)+len(placed) == 0 {
			r.breakDeadlocks()
			continue
		}
		r.turnReady(append(placed, slices.DeleteFunc(gone, (*Departure).stranded)...))
	}
	return r
}

// turnReady is all that a budget waits for. The guard, an operator and a system's own
// protection also wait for a member to settle.
func (r *drain) turnReady(back []*Departure) {
	r.stopWaitingFor(back)
	for _, d := range back {
		for _, g := range d.groups {
			if g.Settles && !d.Earlier && !d.guarded && !d.protected && d.closed == nil && !slices.Contains(r.settling[g], d) {
				r.settling[g] = append(r.settling[g], d)
			}
		}
	}
}

func (r *drain) evictAllowed() (gone []*Departure) {
	asked, backAt := r.waiting, map[Hold]time.Duration{}
	r.waiting = nil
	for _, l := range asked {
		if gone = append(gone, r.evictUntilHeld(&l)...); len(l.pods) > 0 {
			r.waiting = append(r.waiting, l)
		}
	}
	for _, l := range r.waiting {
		// A pod also waits for those that left after it was refused.
		hold, awaits := r.holdOn(l.pods[0])
		if hold == nil {
			continue
		}
		if _, known := backAt[*hold]; !known {
			backAt[*hold] = whenBack(*hold, awaits)
		}
		l.pods[0].begins = max(l.pods[0].begins, backAt[*hold])
	}
	return gone
}

func (r *drain) evictUntilHeld(l *line) (gone []*Departure) {
	for len(l.pods) > 0 {
		if hold, awaits := r.holdOn(l.pods[0]); hold != nil {
			l.hold, l.awaits = *hold, awaits
			break
		}
		d := l.next()
		if r.evict(d); d.From != nil && !d.bare() && d.stranded() && awaitsOtherPods(d.Obstacle) {
			r.awaiting = append(r.awaiting, d)
		}
		// A budget does not miss a pod that was not Ready, unless it now cannot turn Ready.
		if d.serves || d.stranded() {
			r.leave(d)
		}
		gone = append(gone, d)
	}
	return gone
}

// whenBack is how long into the drain a rule stops waiting. Only the guard waits for
// a pod to settle.
func whenBack(hold Hold, awaited []*Departure) time.Duration {
	var back time.Duration
	for _, d := range awaited {
		switch {
		case d.stranded():
		case hold.By == ByGuard:
			back = max(back, d.ends())
		default:
			back = max(back, d.isReady())
		}
	}
	return back
}

// breakDeadlocks is for a drain in which nothing moves. It notes what each rule
// waits for. Then it takes the pods that are least sure to stay away to come back,
// so that a surer deadlock behind them shows too.
func (r *drain) breakDeadlocks() {
	found := map[Hold]*Deadlock{}
	var doubtful []*Departure
	asked := r.waiting
	r.waiting = nil
	for _, l := range asked {
		if found[l.hold] == nil && len(l.awaits) > 0 {
			deadlock := r.noteDeadlock(l.hold, l.awaits)
			found[l.hold] = deadlock
			doubtful = append(doubtful, slices.DeleteFunc(slices.Clone(deadlock.Stranded), func(s *Departure) bool {
				return s.Certainty > deadlock.Certainty || s.Certainty == StaysAway
			})...)
		}
		deadlock := found[l.hold]
		if deadlock != nil {
			deadlock.Left = append(deadlock.Left, l.pods...)
		}
		if deadlock != nil && deadlock.Certainty < StaysAway {
			r.waiting = append(r.waiting, l)
			continue
		}
		for len(l.pods) > 0 {
			r.evict(l.next())
		}
	}
	r.turnReady(doubtful)
}

// noteDeadlock replaces a less certain one under the same rule.
func (r *drain) noteDeadlock(hold Hold, awaits []*Departure) *Deadlock {
	deadlock := &Deadlock{Hold: hold, Certainty: StaysAway}
	for _, awaited := range awaits {
		if !slices.Contains(deadlock.Stranded, awaited) {
			deadlock.Stranded, deadlock.Certainty = append(deadlock.Stranded, awaited), min(deadlock.Certainty, awaited.Certainty)
		}
	}
	r.deadlocks = append(slices.DeleteFunc(r.deadlocks, func(d *Deadlock) bool { return d.Hold == hold }), deadlock)
	return deadlock
}

// noteOutages looks at the groups of some pods that have just gone.
func (r *drain) noteOutages(gone []*Departure) {
	seen := map[*cluster.Group]bool{}
	for _, d := range gone {
		for _, g := range d.groups {
			if seen[g] || g.Desired < 2 {
				continue
			}
			seen[g], r.absences[g] = true, append(r.absences[g], r.leftIn(g))
			if r.isDown(g) {
				continue
			}
			if outage, isDown := r.outageOf(d.Workload, g); isDown {
				r.outages = append(r.outages, outage)
			}
		}
	}
}

func (r *drain) isDown(g *cluster.Group) bool {
	return slices.ContainsFunc(r.outages, func(h Harm) bool { return h.Group == g })
}

// leftIn returns the members of a group that this drain has taken down.
func (r *drain) leftIn(g *cluster.Group) []*Departure {
	return slices.DeleteFunc(slices.Concat(r.settling[g], r.awayFrom(g)), func(d *Departure) bool { return d.Earlier })
}

func (r *drain) outageOf(workload *cluster.Workload, g *cluster.Group) (outage Harm, isDown bool) {
	down := absenceOf(slices.Concat(r.settling[g], r.awayFrom(g)))
	for _, member := range r.downBefore(workload, g) {
		if !slices.ContainsFunc(r.awayFrom(g), func(d *Departure) bool { return d.Name == member.Name }) {
			down = down.With(member)
		}
	}
	if g.Survives(down) {
		return Harm{}, false
	}
	left := r.leftIn(g)
	outage = Harm{Kind: v1.CostOutage, Cause: Crowded, Certain: true, Workload: workload, Group: g, Down: replicasOf(left)}
	for _, d := range left {
		outage.Nodes, outage.Lasts = append(outage.Nodes, d.Node()), max(outage.Lasts, d.timeToStart())
		outage.WaitsForNode = outage.WaitsForNode || d.stranded()
		if r.successors[d.key()] != nil {
			outage.Cause = Gathered
		}
	}
	outage.Nodes, outage.Guessed = sortedSet(outage.Nodes), g.Guessed() && down.Len() < len(g.Members)
	stranded := strandedAmong(left)
	switch {
	case r.view.Snapshot.OneNode():
		outage.Kind = v1.CostDowntime
	case g.UpWithout(outage.Down):
		// Where a budget misses those peers it lets nobody go, which is among the View's Hangs.
		outage.Cause = PeersDown
		return outage, slices.ContainsFunc(left, func(d *Departure) bool { return !r.isUsedUp(d.Budget) })
	case !g.KeepsData() && g.Survives(absenceOf(stranded)):
		outage.Kind = v1.CostDowntime
	case !g.KeepsData():
		outage.Certain = !slices.ContainsFunc(stranded, func(d *Departure) bool { return d.Certainty < StaysAway })
	}
	return outage, true
}

// isUsedUp reports whether a budget, which may be nil, still misses as many pods from
// before the first drain as it can spare.
func (w *World) isUsedUp(b *Budget) bool {
	if b == nil || b.DisruptionsAllowed > 0 {
		return false
	}
	return slices.ContainsFunc(b.Missing, func(m MissingReplica) bool { return !w.now(m.Workload, m.Replica).Healthy() })
}

// harms returns the outages and the hangs that the order of the evictions brings about.
func (r *drain) harms() []Harm {
	harms := slices.Clip(r.outages)
	for _, deadlock := range r.deadlocks {
		left := slices.SortedStableFunc(slices.Values(deadlock.Left), func(a, b *Departure) int { return a.Workload.Compare(b.Workload.Ref) })
		var pods []Member
		var nodes []string
		for _, d := range left {
			pods, nodes = append(pods, d.member), append(nodes, d.Node())
		}
		hang := Harm{
			Kind: v1.CostHang, Cause: Deadlocked, Workload: left[0].Workload, Pods: pods, Nodes: sortedSet(nodes), Deadlock: deadlock,
			Certain:      deadlock.Certainty > MayComeBack && slices.ContainsFunc(nodes, r.view.surelyDrains),
			AwaitsCordon: deadlock.Certainty == AwaitsOtherNode, Budget: deadlock.Budget, Group: deadlock.Group,
		}
		harms = append(harms, r.view.unlessItOpens(hang)...)
	}
	return harms
}
