package disruption

import (
	"cmp"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// Holder is what can hold an eviction back.
type Holder int

// The holders.
const (
	ByBudget Holder = iota
	// ByOperator is an operator that takes pods past a closed budget.
	ByOperator
	ByGuard
	// BySystem is a hook or a webhook of the pod's own system.
	BySystem
)

// Hold is a rule's refusal of an eviction.
type Hold struct {
	By Holder
	// Budget is set for ByBudget and ByOperator, and Group for the others.
	Budget *Budget
	Group  *cluster.Group
}

// A rule returns what holds a pod back now, and the evicted pods that it waits for.
// A hold that waits for none lasts for ever, and is among the View's Hangs.
type rule func(*World, *Departure) (hold *Hold, awaits []*Departure)

// rulesTreatAlike compares all that a rule reads of a pod.
func (w *World) rulesTreatAlike(a, b *Departure) bool {
	return w.mayBeHeld(a) == w.mayBeHeld(b) && a.Budget == b.Budget && a.closed == b.closed && a.opening == b.opening &&
		a.guarded == b.guarded && a.protected == b.protected && a.Domain == b.Domain && slices.Equal(a.groups, b.groups)
}

// mayBeHeld is false of a pod that is down already, and of one that its platform does not evict.
func (w *World) mayBeHeld(d *Departure) bool {
	return d.serves && (w.atRest || w.view.Platform(d.Node()).Evicts(d.Pod))
}

// holdOn asks every rule.
func (w *World) holdOn(d *Departure) (*Hold, []*Departure) {
	if !w.mayBeHeld(d) {
		return nil, nil
	}
	for _, holds := range [...]rule{closedBudgetHolds, budgetHolds, guardHolds, systemHolds} {
		if hold, awaits := holds(w, d); hold != nil {
			return hold, awaits
		}
	}
	return nil, nil
}

func budgetHolds(w *World, d *Departure) (*Hold, []*Departure) {
	b := d.Budget
	if b == nil || b == d.closed {
		return nil, nil
	}
	away, slack := w.awayUnder(b), max(b.Slack, 1)
	if len(away) < slack {
		return nil, nil
	}
	// A surge or a stale status lets more go than the spec would, for a moment.
	isSpent := w.atRest || len(away) >= b.DisruptionsAllowed
	if isSpent || len(strandedAmong(away)) >= slack {
		return &Hold{By: ByBudget, Budget: b}, away
	}
	return nil, nil
}

// closedBudgetHolds lets a pod past only if an operator takes it, which it does
// while the pod's peers are up.
func closedBudgetHolds(w *World, d *Departure) (*Hold, []*Departure) {
	if d.closed == nil {
		return nil, nil
	}
	hold := &Hold{By: ByOperator, Budget: d.closed}
	if d.opening == "" {
		return hold, nil
	}
	awaits := slices.Clip(w.awayUnder(d.closed))
	for _, g := range d.groups {
		awaits = append(awaits, w.awayFrom(g)...)
	}
	// Only a helper restarts the pods itself, and so waits for one that is Pending.
	if d.opening != systems.OpensOnHelper {
		awaits = slices.DeleteFunc(slices.Clone(awaits), (*Departure).stranded)
	}
	if len(awaits) == 0 {
		return nil, nil
	}
	return hold, awaits
}

func guardHolds(w *World, d *Departure) (*Hold, []*Departure) {
	for _, g := range d.groups {
		if away := w.awayFrom(g); d.guarded && !g.Allows(absenceOf(away).With(d.Replica)) {
			return &Hold{By: ByGuard, Group: g}, away
		}
	}
	return nil, nil
}

// systemHolds lets one of the members that a system protects go, and holds the
// others for as long as the group cannot spare them.
func systemHolds(w *World, d *Departure) (*Hold, []*Departure) {
	isProtected := func(d *Departure) bool { return d.protected }
	for _, g := range d.groups {
		if away := w.awayFrom(g); d.protected && slices.ContainsFunc(away, isProtected) && !g.Survives(absenceOf(away).With(d.Replica)) {
			return &Hold{By: BySystem, Group: g}, away
		}
	}
	return nil, nil
}

// isProtected reports whether a hook or a webhook of the member's own system
// holds it back while its group cannot spare it.
func (v *View) isProtected(w *cluster.Workload, member cluster.Replica) bool {
	return slices.ContainsFunc(v.Systems.Protections(w, member), func(p *systems.Protection) bool {
		if p.Helper.IsSet() && v.helpersFor(p.Helper, w.Namespace) == nil {
			return false
		}
		return p.SelectedBy == "" || systems.AnySelects(v.Snapshot, p.SelectedBy, w.Namespace, member.Labels())
	})
}

func absenceOf(departures []*Departure) cluster.Absence {
	var absence cluster.Absence
	for _, d := range departures {
		absence = absence.With(d.Replica)
	}
	return absence
}

func replicasOf(departures []*Departure) []cluster.Replica {
	replicas := make([]cluster.Replica, len(departures))
	for i, d := range departures {
		replicas[i] = d.Replica
	}
	return replicas
}

func strandedAmong(departures []*Departure) []*Departure {
	var stranded []*Departure
	for _, d := range departures {
		if d.stranded() {
			stranded = append(stranded, d)
		}
	}
	return stranded
}

// inWorstOrder sorts evictions as they could arrive, since a drain asks for all at
// once: one of each rack or zone first, and before those the pods that will not
// come back. Under the guard those go last, because there Holdpoint decides.
func inWorstOrder(queue []*Departure) {
	type domain struct {
		workload *cluster.Workload
		name     string
	}
	seen, turns := map[domain]int{}, make(map[*Departure]int, len(queue))
	for _, d := range queue {
		turns[d] = min(seen[domain{d.Workload, d.Domain}], 1)
		seen[domain{d.Workload, d.Domain}]++
	}
	stage := func(d *Departure) int {
		switch {
		case !d.serves:
			return 0
		case d.closed != nil:
			return 3 * int(StaysAway)
		case d.guarded:
			return 1 + int(StaysAway+d.Certainty)
		}
		return 1 + int(StaysAway-d.Certainty)
	}
	slices.SortStableFunc(queue, func(a, b *Departure) int { return cmp.Or(stage(a)-stage(b), turns[a]-turns[b]) })
}
