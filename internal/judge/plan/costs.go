package plan

import (
	"cmp"
	"fmt"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// costs sums up the waves by workload. A cost has the words of its first wave.
type costs struct {
	workloads map[v1.Workload]*cluster.Workload
	// losses has a finding that says why a workload would lose a pod or its data.
	losses map[v1.Workload]*v1.Finding
	// degraded has a finding that says why a workload cannot spare a member, though its pods may be Ready.
	degraded map[v1.Workload]*v1.Finding
	found    map[costKey]*v1.Cost
}

type costKey struct {
	kind     v1.CostKind
	workload v1.Workload
	possible bool
}

func newCosts(view *disruption.View, report *finding.Report) costs {
	c := costs{workloads: map[v1.Workload]*cluster.Workload{}, found: map[costKey]*v1.Cost{}}
	for _, w := range view.Workloads {
		c.workloads[w.Address] = w
	}
	c.losses = map[v1.Workload]*v1.Finding{}
	for i := range report.Findings {
		f := &report.Findings[i]
		isLoss := f.Reason == finding.ClaimTerminating || f.Reason == finding.ReplicaCannotReturn || f.Reason == finding.VolumePinned
		if isLoss && c.losses[f.Workload] == nil {
			c.losses[f.Workload] = f
		}
	}
	c.degraded = activeFindings(report, finding.SystemDegraded, finding.QuorumLost)
	return c
}

// activeFindings returns, by workload, a blocker of some reasons that has
// outlasted its grace. A waiver changes the verdict and not what a drain does.
func activeFindings(report *finding.Report, reasons ...v1.Reason) map[v1.Workload]*v1.Finding {
	active := map[v1.Workload]*v1.Finding{}
	for i := range report.Findings {
		f := &report.Findings[i]
		pastGrace := f.State == v1.Firing || f.State == v1.Waived
		if pastGrace && f.Severity == v1.Blocker && slices.Contains(reasons, f.Reason) {
			active[f.Workload] = f
		}
	}
	return active
}

func (c costs) add(wave int, key costKey, message string, remedy finding.Remedy) {
	cost := c.found[key]
	if cost == nil {
		cost = &v1.Cost{Kind: key.kind, Workload: key.workload, Possible: key.possible, Message: finding.Printable(message), Remedy: v1.Remedy(remedy)}
		c.found[key] = cost
	}
	if !slices.Contains(cost.Waves, wave) {
		cost.Waves = append(cost.Waves, wave)
	}
}

func (c costs) addHang(wave int, h hang) {
	c.add(wave, costKey{v1.CostHang, h.Workload, h.Possible}, h.Message, h.remedy)
}

func (c costs) addDrain(wave int, drain disruption.Drain) {
	for workload, serves := range drain.Serving {
		if f := c.degraded[workload]; serves && f != nil {
			c.add(wave, costKey{v1.CostOutage, workload, true}, f.Message, finding.Remedy(f.Remedy))
		}
	}
	for _, effect := range drain.Effects {
		key := costKey{kind: v1.CostKind(effect.Effect), workload: effect.Workload}
		switch effect.Effect {
		case v1.EffectLost:
			message, remedy := describeLoss(effect.Pod, c.losses[effect.Workload])
			c.add(wave, key, message, remedy)
		case v1.EffectOutage:
			message, remedy := describeOutage(c.workloads[effect.Workload], effect.Pod, drain.Refusals)
			c.add(wave, key, message, remedy)
		case v1.EffectDowntime:
			c.add(wave, key, describeDowntime(effect, drain.Effects), finding.Advise(
				"Run a second replica on another node if the system can use one, or announce the downtime."))
		case v1.EffectFailover:
			c.add(wave, key, "Pod "+effect.Pod+" is the primary.", finding.Advise(
				"Just before that wave, switch over to a replica on an upgraded node. A planned switchover is shorter than a failover."))
		default:
		}
	}
}

// describeLoss goes by the finding that is its cause, which may be nil.
func describeLoss(pod string, cause *v1.Finding) (string, finding.Remedy) {
	message := "Pod " + pod + " does not come back, or not with its data."
	if cause == nil {
		return message, finding.Advise("Give it a controller, and a node and a volume that outlast the upgrade, or back its data up.")
	}
	return message + " " + cause.Message, finding.Remedy(cause.Remedy)
}

func describeDowntime(downtime v1.PodEffect, effects []v1.PodEffect) string {
	message := "Pod " + downtime.Pod + " is the only replica."
	if slices.Contains(effects, v1.PodEffect{Workload: downtime.Workload, Pod: downtime.Pod, Effect: v1.EffectMoves}) {
		message += " It is down again if it moves to a node of a later wave."
	}
	return message
}

// describeOutage goes by the refusal that a drain's outage comes with.
func describeOutage(w *cluster.Workload, pod string, refusals []disruption.Refusal) (string, finding.Remedy) {
	i := slices.IndexFunc(refusals, func(r disruption.Refusal) bool {
		return r.Workload == w.Address && (r.Check == finding.CheckSpread || r.Reason == finding.ReplicaUnavailable)
	})
	if i < 0 {
		return "The workload cannot spare pod " + pod + ".", finding.Advise("Mend the workload's findings first:", "holdpoint check")
	}
	refusal := refusals[i]
	sparesNone := func(g *cluster.Group) bool { return !g.UpWithout(g.Members[:1]) }
	switch {
	case refusal.Reason == finding.ReplicaUnavailable:
		return refusal.Message, finding.Advise("Before that wave, bring back what is down: " + finding.List(refusal.Replicas) + ".")
	case slices.ContainsFunc(w.GroupsOf(pod), sparesNone):
		return refusal.Message, finding.Advise("Add a member, as the group can spare none.")
	}
	return refusal.Message, finding.Advise("Spread the replicas over more nodes. If they can move, a PodDisruptionBudget that allows one eviction will do.",
		finding.Command("holdpoint", "explain", string(refusal.Reason)))
}

func (c costs) addRisks(wave int, risks []disruption.Risk) {
	for _, risk := range risks {
		var pods []string
		for _, member := range risk.Together {
			pods = append(pods, member.Name)
		}
		message := fmt.Sprintf("From this wave on, the scheduler may have put pods %s on nodes that are drained together, and the group%s %s.",
			finding.List(pods), risk.Group.Of(), risk.Group.DescribeNeed())
		key := costKey{v1.CostOutage, risk.Workload.Address, true}
		if c.found[key] == nil {
			c.add(wave, key, message, finding.Advise("Add a PodDisruptionBudget over all the members that allows one eviction. "+
				"Or drain one node at a time, and ask before each:", "holdpoint check --node NODE --wait"))
		}
	}
}

// list returns the costs, gravest first.
func (c costs) list() []v1.Cost {
	list := []v1.Cost{}
	for _, cost := range c.found {
		list = append(list, *cost)
	}
	gravity := []v1.CostKind{v1.CostLost, v1.CostOutage, v1.CostHang, v1.CostDowntime, v1.CostFailover}
	slices.SortFunc(list, func(a, b v1.Cost) int {
		return cmp.Or(cmp.Compare(slices.Index(gravity, a.Kind), slices.Index(gravity, b.Kind)),
			firstIf(!a.Possible, !b.Possible), a.Workload.Compare(b.Workload))
	})
	return list
}
