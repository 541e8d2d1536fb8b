// Package engine turns observations into findings. It owns every clock, and
// is a pure function: what it must remember goes out and comes back as Memory.
package engine

import (
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/plan"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

// Inputs is everything that was read from the world.
type Inputs struct {
	Cluster  v1.Cluster
	Snapshot *cluster.Snapshot
	Probes   pravega.Probes
	Answers  cluster.Answers
	Moves    []v1.Move
	// DeprecatedAPIs are those that the API server's metrics show to be in use.
	DeprecatedAPIs []cluster.APIUse
	// Guard is nil unless this process runs one.
	Guard *v1.Guard
	// Waivers are the expiring ones; the lasting ones are in the Policy.
	Waivers []v1.Waiver
	Notices []string
	// BlindSpots are what could not be read. Each makes the verdict unknown.
	BlindSpots []v1.BlindSpot
}

func (in Inputs) guardUnreachable() bool { return in.Guard != nil && in.Guard.Unreachable != "" }

// Moment is the time of an evaluation.
type Moment struct {
	Now    time.Time
	Source v1.TimeSource
}

// At returns a Moment read from a clock.
func At(now time.Time) Moment { return Moment{Now: now, Source: v1.TimeFromClock} }

// Evaluation is a Report with what it was made from.
type Evaluation struct {
	Report     *finding.Report
	Snapshot   *cluster.Snapshot
	Workloads  *cluster.Workloads
	Disruption *disruption.View
	Policy     Policy
}

// Evaluate runs the checks on what has changed since the Memory was made, and ages
// what they observe. It changes none of its arguments.
func Evaluate(inputs Inputs, memory Memory, policy Policy, moment Moment) (Evaluation, Memory) {
	return evaluate(collectors.All(), inputs, memory, policy, moment)
}

func evaluate(checks []collectors.Collector, inputs Inputs, memory Memory, policy Policy, moment Moment) (Evaluation, Memory) {
	e := &evaluator{checks: checks, inputs: inputs, policy: policy, now: moment.Now, waivers: activeWaivers(slices.Concat(policy.Waivers, inputs.Waivers), moment.Now)}
	judged := e.revise(memory.precedent)
	workloads, due := judged.workloads, judged.dueForAgeing(memory.clocked)
	a := &ageing{snapshot: inputs.Snapshot, policy: policy, moment: moment, past: memory.inheritClocks(judged.fresh), checks: judged.statuses}
	next, masks := a.ageAll(due, workloads, judged.collection)
	next.precedent = &precedent{judged.judgement, e}

	simulated := simulation{view: judged.view, workloads: workloads, policy: policy, checks: judged.statuses}
	report := &finding.Report{
		Report: v1.Report{
			APIVersion: v1.APIVersion, Kind: v1.ReportKind, Cluster: inputs.Cluster,
			EvaluatedAt: wholeSeconds(moment.Now), TimeSource: moment.Source,
			Findings: make([]v1.Finding, 0, len(next.findings)), Checks: slices.Clone(judged.statuses), Measurements: judged.measurements,
			BlindSpots: blindSpots(inputs, policy), Moves: inputs.Moves, Guard: inputs.Guard,
			Workloads: judged.bases, Waivers: e.waivers, Notices: notices(inputs, workloads, policy),
		},
		Instances: next.instances, Masks: masks, Interruption: inputs.Snapshot.Interruption,
		FormerNames: judged.formerNames, Rehearse: simulated.rehearse, Planner: plan.NewCache(judged.view, simulated.costs).Plan,
	}
	for _, f := range next.findings {
		report.Findings = append(report.Findings, policy.apply(f))
	}
	dateActions(report)
	describeCluster(report, inputs.Snapshot, judged)
	report.ApplyWaivers()
	report.Decide()
	return Evaluation{Report: report, Snapshot: inputs.Snapshot, Workloads: workloads, Disruption: judged.view, Policy: policy}, next
}

// dateActions starts each unfinished action's duration from its finding's clock.
func dateActions(report *finding.Report) {
	since := map[v1.Workload]time.Time{}
	for i := range report.Findings {
		if f := &report.Findings[i]; f.Reason == finding.ActionStuck {
			since[f.Workload] = f.Since
		}
	}
	report.Measurements.Actions = slices.Clone(report.Measurements.Actions)
	for i := range report.Measurements.Actions {
		action := &report.Measurements.Actions[i]
		action.Since = cluster.Earliest(since[action.Workload], report.EvaluatedAt)
	}
}

func activeWaivers(waivers []v1.Waiver, now time.Time) []v1.Waiver {
	return slices.DeleteFunc(waivers, func(w v1.Waiver) bool { return !w.Active(now) })
}

func wholeSeconds(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
