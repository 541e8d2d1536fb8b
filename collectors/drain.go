package collectors

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/eviction"
	"github.com/holdpoint/holdpoint/internal/finding"
)

func drain() Collector {
	return Collector{
		Name: finding.CheckDrain,
		Help: "drains that would hang on a disruption budget, and data that cannot leave a node that will be replaced",
		Needs: []cluster.Kind{
			cluster.KindPod, cluster.KindBudget, cluster.KindStatefulSet, cluster.KindClaim, cluster.KindVolume, cluster.KindNode,
		},
		Wants:   []cluster.Kind{cluster.KindInfrastructure, cluster.KindReplicaSet},
		Collect: collectDrain,
	}
}

// drainer is the state of one run of the check.
type drainer struct {
	*Input
	platform
	result finding.Result
}

func collectDrain(in *Input) finding.Result {
	d := &drainer{Input: in, platform: surveyPlatform(in)}
	for _, w := range in.Workloads {
		if w.Stateful {
			// What is known of a workload can still be seen to fail.
			judgeable(w, cluster.PartSets|cluster.PartPods|cluster.PartClaims, &d.result)
			d.judgePinned(w)
		}
	}
	for _, g := range d.gather() {
		for _, h := range d.hangsOf(g) {
			for _, part := range splitByExcuse(g, h) {
				if d.review(g, part) {
					d.report(part)
				}
			}
		}
		d.maskClosedBudget(g)
	}
	d.result.Note = d.describeStrategy()
	if namespaces := in.Snapshot.Namespaces; len(namespaces) > 0 {
		d.result.Partial = append(d.result.Partial, "pods and budgets outside "+finding.List(namespaces)+" can hang a drain unseen")
	}
	return d.result
}

// hangsOf returns the ways in which one budget would hold a drain up.
func (d *drainer) hangsOf(g *guarded) []*hang {
	refused := g.refused()
	switch {
	case refused != nil && g.SyncFailure != "":
		return []*hang{g.uncomputable(refused)}
	case refused != nil && !g.Observed:
		return []*hang{g.unobserved(refused)}
	case g.slack <= 0 && !g.growing():
		if held := g.heldAtBest(); held != nil {
			return []*hang{g.neverAllows(held)}
		}
		return nil
	}
	hangs := d.deadlocks(g)
	if refused != nil {
		hangs = append(hangs, d.usedUp(g, refused))
	}
	return hangs
}

// maskClosedBudget covers the workloads that a budget which never allows an
// eviction does not hold now, only because their pods are not Ready.
func (d *drainer) maskClosedBudget(g *guarded) {
	if g.slack > 0 {
		return
	}
	for w, pods := range byWorkload(g.members) {
		if !slices.ContainsFunc(pods, member.Healthy) {
			d.result.Mask(refOf(w), "none of the pods under its PodDisruptionBudget is Ready", finding.DrainBlocked)
		}
	}
}

// cause is why a drain would hang.
type cause int

const (
	causeOverlap cause = iota
	// causeStatus is a status that the controller cannot or does not write.
	causeStatus
	causeNever
	causeUsedUp
	causeDeadlock
)

// hang is an observation in the making, which may span several workloads.
type hang struct {
	cause cause
	// pods are those that cannot be evicted, in workload order.
	pods []member
	// why completes "Draining node x would hang: ".
	why        string
	evidence   []string
	remedy     finding.Remedy
	since      time.Time
	grace      finding.Grace
	hold       finding.Hold
	structural bool
	// doubtful makes a warning of a hang that something unseen may resolve.
	doubtful bool
	// down is what a used-up budget waits for, and step changes as that does.
	down []absentee
	step string
}

// report observes a hang under each workload that has a pod in it.
func (d *drainer) report(h *hang) {
	// With no pod down to date it, what a cordon causes is as old as the cordon.
	if h.hold == finding.HeldByCordon && len(h.down) == 0 {
		h.since = cluster.Latest(h.since, d.lastCordon)
	}
	for w, pods := range byWorkload(h.pods) {
		o := observe(w, finding.DrainBlocked)
		o.Since, o.Grace, o.Hold, o.Structural, o.Remedy = h.since, h.grace, h.hold, h.structural, h.remedy
		o.Advisory, o.Evidence = h.doubtful, slices.Clone(h.evidence)
		for _, m := range pods {
			o.Nodes = append(o.Nodes, m.Node)
			o.Evidence = append(o.Evidence, "pod "+m.Name+" cannot be evicted from node "+m.Node)
		}
		slices.Sort(o.Nodes)
		o.Nodes = slices.Compact(o.Nodes)
		o.Message = describeHang(o.Nodes, h)
		if d.neverDrained {
			o.Advisory, o.Evidence = true, append(o.Evidence, "single-node OpenShift upgrades without a drain")
		}
		o.Replicas = ownReplicas(w, h.down)
		// The engine follows a stateful workload's progress itself.
		if h.step != "" && !w.Stateful {
			o.Milestones = []string{h.step}
		}
		d.result.Observe(o)
	}
}

func describeHang(nodes []string, h *hang) string {
	which, would := "node "+nodes[0], "would"
	if len(nodes) > 1 {
		which = "any of nodes " + finding.List(nodes)
	}
	if h.doubtful {
		would = "may"
	}
	return fmt.Sprintf("Draining %s %s hang: %s.", which, would, h.why)
}

// ownReplicas names the replicas that have used a budget up, if they are all the
// workload's own. The hang then lasts just as long as they are down.
func ownReplicas(w *cluster.Workload, down []absentee) []string {
	var names []string
	for _, a := range down {
		if a.workload != w || !w.Stateful {
			return nil
		}
		names = append(names, a.Name)
	}
	return names
}

// gather sorts the pods under their budgets, and reports those under several.
func (d *drainer) gather() []*guarded {
	if len(d.Snapshot.Budgets) == 0 {
		return nil
	}
	index := eviction.NewIndex(d.Snapshot.Budgets)
	all := make([]*guarded, 0, len(d.Snapshot.Budgets))
	byBudget := make(map[*cluster.Budget]*guarded, len(d.Snapshot.Budgets))
	for _, w := range d.Workloads {
		var overlap overlapping
		var budgets []*cluster.Budget
		for i, pod := range w.Pods {
			if i == 0 || pod.Labels != w.Pods[i-1].Labels {
				budgets = index.Selecting(pod)
			}
			m := member{Pod: pod, workload: w, shared: len(budgets) > 1}
			if eviction.Drained(pod) && eviction.Ask(pod, budgets) == eviction.Overlap {
				overlap.add(m, budgets)
			}
			for _, budget := range budgets {
				g := byBudget[budget]
				if g == nil {
					g = &guarded{Budget: budget}
					byBudget[budget], all = g, append(all, g)
				}
				g.members = append(g.members, m)
			}
		}
		if overlap.pods != nil {
			d.report(overlap.hang())
		}
	}
	absent := map[*cluster.Workload]absence{}
	for _, g := range all {
		g.survey(absent, d.Snapshot.FromFiles)
	}
	return all
}
