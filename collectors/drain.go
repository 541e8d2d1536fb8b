package collectors

import (
	"fmt"
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

func drain() Collector {
	return Collector{
		Name: finding.CheckDrain,
		Help: "drains that would hang on a disruption budget, and data that cannot leave a node that will be replaced",
		Needs: []cluster.Kind{
			cluster.KindPod, cluster.KindBudget, cluster.KindStatefulSet, cluster.KindClaim, cluster.KindVolume, cluster.KindNode,
		},
		Wants: []cluster.Kind{
			cluster.KindInfrastructure, cluster.KindReplicaSet, cluster.KindValidatingWebhooks, cluster.KindMutatingWebhooks, cluster.KindNamespace,
		},
		Collect: collectDrain,
	}
}

// drainCheck is the state of one run of the check.
type drainCheck struct {
	*Input
	// running says, by selector, whether a Ready pod matches it.
	running map[string]bool
	// podsByNamespace is made when a remedy first needs it.
	podsByNamespace map[string][]*cluster.Pod
	// machines are those that judgeMigration answers for.
	machines map[cluster.Ref]*cluster.VirtualMachine
	result   finding.Result
}

func collectDrain(in *Input) finding.Result {
	d := &drainCheck{Input: in, running: map[string]bool{}, machines: migratingMachines(in.Snapshot)}
	for _, w := range in.Workloads {
		d.judgeMigration(w)
		if w.Stateful {
			// What is known of a workload can still be seen to fail.
			judgeable(w, cluster.PartSets|cluster.PartPods|cluster.PartClaims, &d.result)
			d.judgeLosses(w)
			d.judgeExposure(w)
			d.judgeGuard(w)
		}
	}
	for _, overlap := range d.Overlaps() {
		d.report(blockedByOverlap(overlap))
	}
	for _, surveyed := range d.Budgets() {
		b := budget{surveyed}
		for _, blocked := range d.blockedBy(b) {
			for _, part := range d.splitByExcuse(b, blocked) {
				if !part.holds() {
					d.report(part.blocked)
				}
			}
		}
		d.maskClosedBudget(b)
	}
	d.reportHangs()
	d.result.Note = d.describeStrategy()
	if webhooks := d.describeWebhooks(); webhooks != "" {
		d.result.Note += "; " + webhooks
	}
	if namespaces := in.Snapshot.Namespaces; len(namespaces) > 0 {
		d.result.Partial = append(d.result.Partial, "pods and budgets outside "+finding.List(namespaces)+" can hang a drain unseen")
	}
	return d.result
}

// blockedBy returns the ways in which one budget would hold a drain up.
func (d *drainCheck) blockedBy(b budget) []*blockedDrain {
	refused := b.Refused()
	switch {
	case refused != nil && b.SyncFailure != "":
		return []*blockedDrain{b.uncomputable(refused)}
	case refused != nil && !b.Observed:
		return []*blockedDrain{b.unobserved(refused)}
	case b.Slack <= 0 && !b.Growing():
		if held := b.HeldAtBest(); held != nil {
			return []*blockedDrain{b.neverAllows(held)}
		}
		return nil
	}
	all := d.deadlocks(b)
	if refused != nil {
		all = append(all, d.exhausted(b, refused))
	}
	return all
}

// maskClosedBudget covers the workloads that a budget which never allows an
// eviction does not hold now, only because their pods are not Ready.
func (d *drainCheck) maskClosedBudget(b budget) {
	if b.Slack > 0 {
		return
	}
	for w, pods := range disruption.ByWorkload(b.Members) {
		if !slices.ContainsFunc(pods, disruption.Member.Healthy) {
			d.result.Mask(w.Address, "none of the pods under its PodDisruptionBudget is Ready", finding.DrainBlocked)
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
	causeExhausted
	causeDeadlock
)

// blockedDrain is an observation in the making, which may span several workloads.
type blockedDrain struct {
	cause cause
	// pods are those that cannot be evicted, in workload order.
	pods []disruption.Member
	// why completes "Draining node x would hang: ".
	why        string
	evidence   []string
	remedy     finding.Remedy
	since      time.Time
	grace      finding.Grace
	hold       v1.Hold
	structural bool
	// doubtful makes a warning of a hang that something unseen may resolve.
	doubtful bool
	// down is what a used-up budget waits for, and step changes as that does.
	down []disruption.MissingReplica
	step string
	// followsFrom lists the reasons that would say why an operator keeps the budget closed.
	followsFrom []v1.Reason
}

// report observes a hang under each workload that has a pod in it.
func (d *drainCheck) report(blocked *blockedDrain) {
	// With no pod down to date it, what a cordon causes is as old as the cordon.
	if blocked.hold == v1.HeldByCordon && len(blocked.down) == 0 {
		blocked.since = cluster.Latest(blocked.since, d.Nodes.LastCordon)
	}
	for w, pods := range disruption.ByWorkload(blocked.pods) {
		o := observe(w, finding.DrainBlocked)
		o.Since, o.Grace, o.Hold, o.Structural, o.Remedy = blocked.since, blocked.grace, blocked.hold, blocked.structural, blocked.remedy
		o.Advisory, o.Evidence = blocked.doubtful, slices.Clone(blocked.evidence)
		for _, m := range pods {
			o.Nodes = append(o.Nodes, m.Node)
			o.Evidence = append(o.Evidence, "pod "+m.Name+" cannot be evicted from node "+m.Node)
		}
		slices.Sort(o.Nodes)
		o.Nodes = slices.Compact(o.Nodes)
		o.Message = describeBlock(o.Nodes, blocked)
		d.addOutcome(&o, (*platform.Platform).DescribeHang)
		o.Replicas, o.FollowsFrom = ownReplicas(w, blocked.down), blocked.followsFrom
		// The engine follows a stateful workload's progress itself.
		if blocked.step != "" && !w.Stateful {
			o.Milestones = []string{blocked.step}
		}
		d.result.Observe(o)
	}
}

// addOutcome says what the platforms of an observation's nodes do about a hang.
// It is only a warning where none of them drains.
func (d *drainCheck) addOutcome(o *finding.Observation, outcomeOn func(*platform.Platform) string) {
	var seen []*platform.Platform
	for _, node := range o.Nodes {
		p := d.Platform(node)
		if slices.Contains(seen, p) {
			continue
		}
		seen = append(seen, p)
		outcome := outcomeOn(p)
		if outcome != "" && p.Recognised() {
			o.Message += " " + outcome + "."
		}
	}
	o.Advisory = o.Advisory || !slices.ContainsFunc(seen, (*platform.Platform).Drains)
}

func describeBlock(nodes []string, blocked *blockedDrain) string {
	which, would := "node "+nodes[0], "would"
	if len(nodes) > 1 {
		which = "any of nodes " + finding.List(nodes)
	}
	if blocked.doubtful {
		would = "may"
	}
	return fmt.Sprintf("Draining %s %s hang: %s.", which, would, blocked.why)
}

// ownReplicas names the replicas that have used a budget up, if they are all the
// workload's own. The hang then lasts just as long as they are down.
func ownReplicas(w *cluster.Workload, down []disruption.MissingReplica) []string {
	var names []string
	for _, a := range down {
		if a.Workload != w || !w.Stateful {
			return nil
		}
		names = append(names, a.Name)
	}
	return names
}
