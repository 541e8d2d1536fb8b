package disruption

import (
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// Outcome is what the drain of some nodes does.
type Outcome struct {
	// Harms leaves out the View's Hangs, which no order of evictions changes.
	Harms   []Harm
	Effects []v1.PodEffect
	// Took is how long it takes until the last evicted pod can be counted on again,
	// if its node came back at once.
	Took time.Duration
	// Serving has the workloads that have a healthy pod on the nodes.
	Serving map[v1.Workload]bool
	// OtherServices are those without a role that lose their last Ready pod for a while.
	OtherServices []*cluster.Service
	// Waits are the groups whose members should not leave yet. Only View.Drain sets them.
	Waits []*Wait
}

// Drain rehearses the drain of a node in the cluster as it is.
func (v *View) Drain(node string) Outcome {
	w := v.World()
	r := w.drainPods([]string{node}, w.PodsOn(node))
	outcome := r.outcome()
	asked := map[*cluster.Group]bool{}
	for _, d := range w.inNameOrder() {
		for _, g := range d.groups {
			if asked[g] {
				continue
			}
			asked[g] = true
			// A member that is held for good is in no absence.
			for _, absent := range append(r.absences[g], []*Departure{d}) {
				if wait := v.waitFor(d.Workload, g, replicasOf(absent)); wait != nil {
					outcome.Waits = append(outcome.Waits, wait)
					break
				}
			}
		}
	}
	return outcome
}

// Drain cordons some nodes, and asks for the eviction of all their pods at once.
func (w *World) Drain(nodes ...string) Outcome {
	return w.drainPods(nodes, w.PodsOn(nodes...)).outcome()
}

func (w *World) inNameOrder() []*Departure {
	return slices.SortedFunc(slices.Values(w.evicted), func(a, b *Departure) int { return compareMembers(a.member, b.member) })
}

func (r *drain) outcome() Outcome {
	outcome := Outcome{Harms: r.harms(), Serving: map[v1.Workload]bool{}}
	for _, dependency := range r.unserved {
		if dependency.Role == RoleOther {
			outcome.OtherServices = append(outcome.OtherServices, dependency.Service)
		}
	}
	for _, d := range r.barred {
		d.losses[0].Certain = r.isSurelyBarred(d)
	}
	takesDown := map[podKey]*Harm{}
	for i := range outcome.Harms {
		h := &outcome.Harms[i]
		r.qualify(h)
		for _, member := range h.Down {
			takesDown[podKey{h.Workload, member.Name}] = h
		}
	}
	var ofPods []Harm
	for _, d := range r.inNameOrder() {
		outcome.Took = max(outcome.Took, d.ends())
		outcome.Serving[d.Workload.Address] = outcome.Serving[d.Workload.Address] || d.serves
		harms := r.harmsToPod(d)
		ofPods = append(ofPods, harms...)
		if h := takesDown[d.key()]; h != nil {
			harms = append(harms, *h)
		}
		outcome.Effects = append(outcome.Effects, r.view.effectsOn(d, harms)...)
	}
	outcome.Harms = append(outcome.Harms, ofPods...)
	return outcome
}

// qualify leaves a harm certain only if it comes about in every World. The
// scheduler's choices in this one are a guess, so the View's forecast has to say.
func (r *drain) qualify(h *Harm) {
	involved := r.awayFrom(h.Group)
	if h.Deadlock != nil {
		involved = slices.Concat(h.Deadlock.Stranded, h.Deadlock.Left)
	}
	hasMoved := h.Cause == Gathered
	for _, d := range involved {
		if i := slices.IndexFunc(d.losses, func(loss Harm) bool { return loss.Certain }); i >= 0 && d.Earlier {
			h.Loss = d.losses[i].Loss
			return
		}
		hasMoved = hasMoved || r.successors[d.key()] != nil
	}
	if h.Cause == PeersDown {
		h.Certain = len(r.downBefore(h.Workload, h.Group)) > 0
		return
	}
	forecast := r.view.Forecast(h.Workload)
	i := slices.IndexFunc(forecast, func(foreseen Harm) bool {
		switch {
		case !foreseen.Certain || foreseen.Kind != h.Kind || foreseen.Group != h.Group || foreseen.Dependency != h.Dependency:
			return false
		case foreseen.Cause == Gathered:
			return hasMoved && r.planned.HasAll(foreseen.Nodes...)
		}
		// Pods that have come to the node since then do not make it any better.
		return slices.ContainsFunc(foreseen.Nodes, func(node string) bool { return slices.Contains(h.Nodes, node) })
	})
	if h.Certain = h.Certain && i >= 0; h.Certain {
		h.Cause = forecast[i].Cause
	}
}

// harmsToPod returns what a pod's eviction does whenever it happens.
func (w *World) harmsToPod(d *Departure) []Harm {
	v, harms := w.view, slices.Clone(d.losses)
	if d.groups == nil {
		return harms
	}
	harm := func(kind v1.CostKind, cause Cause) Harm {
		return Harm{
			Kind: kind, Cause: cause, Certain: true, Workload: d.Workload, Down: []cluster.Replica{d.Replica}, Nodes: []string{d.Node()},
			Lasts: d.timeToStart(), WaitsForNode: d.stranded(),
		}
	}
	switch cause := v.CauseOfDowntime(d.Workload, d.Replica); {
	case cause != "":
		harms = append(harms, harm(v1.CostDowntime, cause))
	case d.Primary && !v.Snapshot.OneNode():
		harms = append(harms, harm(v1.CostFailover, Primary))
	}
	harms = append(harms, w.afterRestart.of(d.Workload, v.afterRestart)...)
	objections := v.Objections(d.Workload, d.Name)
	if i := slices.IndexFunc(objections, func(o Objection) bool { return o.Reason == finding.SystemDegraded && !o.Advisory }); i >= 0 {
		// The system may have recovered by the time of the drain.
		h := harm(v1.CostOutage, Degraded)
		h.Objection, h.Certain = &objections[i], false
		harms = append(harms, h)
	}
	return harms
}

// CauseOfDowntime says why nothing stands in for a replica by design, or returns "".
func (v *View) CauseOfDowntime(w *cluster.Workload, replica cluster.Replica) Cause {
	switch {
	case slices.ContainsFunc(w.GroupsOf(replica.Name), func(g *cluster.Group) bool { return g.Desired == 1 }):
		return OnlyReplica
	case replica.Fixed:
		return FixedPrimary
	}
	return ""
}

// effectsOn lists what happens to a stateful pod. A stateless one is listed only if
// others depend on it, or if it finds no room: the cluster is then too full to give up the node.
func (v *View) effectsOn(d *Departure, harms []Harm) []v1.PodEffect {
	if !d.wanted || (!d.Workload.Stateful && d.Lacks == "" && harms == nil) {
		return nil
	}
	var effects []v1.PodEffect
	add := func(effect v1.Effect, why string) {
		if !slices.ContainsFunc(effects, func(e v1.PodEffect) bool { return e.Effect == effect }) {
			effects = append(effects, v1.PodEffect{Workload: d.Workload.Address, Pod: d.Name, Effect: effect, Why: finding.Printable(why)})
		}
	}
	switch {
	case d.From == nil:
	case d.losses != nil:
		add(v1.EffectLost, "")
	case d.stranded() && !v.Replaces(d.From):
		add(v1.EffectWaits, v.WhyStranded(d))
	default:
		add(v1.EffectMoves, "")
	}
	if d.Outdated() && !d.Set.HoldsBack(d.Ordinal) {
		add(v1.EffectUpdate, "")
	}
	for _, h := range harms {
		switch {
		case h.Cause == Degraded, h.Cause == Sealed, h.Kind == v1.CostHang:
		case h.Kind == v1.CostDowntime:
			add(v1.EffectDowntime, v.WhyDowntime(&h))
		default:
			add(v1.Effect(h.Kind), "")
		}
	}
	return effects
}

// WhyDowntime completes "the workload is down for a while, as ...".
func (v *View) WhyDowntime(h *Harm) string {
	switch {
	case h.Cause == Unserved:
		return "Service " + h.Dependency.Service.Name + " has no other Ready pod"
	case h.Cause == OnlyReplica:
		return "it is the only replica"
	case h.Cause == FixedPrimary:
		return "it is the primary, and nothing promotes another"
	case v.Snapshot.OneNode():
		return "the cluster has one node"
	}
	return "its replicas keep no data, and restart together"
}
