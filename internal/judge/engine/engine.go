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
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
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

// Evaluate runs the checks and ages what they observe. It changes none of its
// arguments.
func Evaluate(inputs Inputs, memory Memory, policy Policy, moment Moment) (Evaluation, Memory) {
	return evaluate(collectors.All(), inputs, memory, policy, moment)
}

func evaluate(checks []collectors.Collector, inputs Inputs, memory Memory, policy Policy, moment Moment) (Evaluation, Memory) {
	workloads := group.Gather(inputs.Snapshot, policy.Grouping)
	waivers, names := activeWaivers(slices.Concat(policy.Waivers, inputs.Waivers), moment.Now), formerNames(workloads)
	rules := policy.rules()
	rules.Waivers, rules.FormerNames = waivers, names
	view := disruption.New(disruption.Cluster{
		Snapshot: inputs.Snapshot, Workloads: workloads.All, Placement: placement.New(inputs.Snapshot),
		Systems: policy.Grouping.Catalog(), Strategy: policy.Strategy, UpgradeTo: policy.UpgradeTo, Now: moment.Now,
		Rebalanced: policy.Rebalanced, OnDeleteBlocks: policy.OnDeleteBlocks, OwnDrain: policy.OwnDrain,
		Rules: rules, GuardUnreachable: inputs.Guard != nil && inputs.Guard.Unreachable != "",
		Queries: policy.Grouping.Queries, Answers: inputs.Answers,
	})
	collected := collect(checks, &collectors.Input{View: view, Probes: inputs.Probes, ImageConfigs: policy.ImageConfigs,
		ServerVersion: inputs.Cluster.Version, DeprecatedAPIs: inputs.DeprecatedAPIs}, policy, filer{gating: policy.Gating, rules: rules})
	a := &ageing{snapshot: inputs.Snapshot, policy: policy, moment: moment, past: memory.inheritClocks(workloads), checks: collected.statuses}
	next, masks := a.ageAll(workloads, collected)

	simulated := simulation{view: view, workloads: workloads, policy: policy, checks: collected.statuses}
	report := &finding.Report{
		Report: v1.Report{
			APIVersion: v1.APIVersion, Kind: v1.ReportKind, Cluster: inputs.Cluster,
			EvaluatedAt: wholeSeconds(moment.Now), TimeSource: moment.Source,
			Findings: make([]v1.Finding, 0, len(next.findings)), Checks: collected.statuses, Measurements: collected.measurements,
			BlindSpots: blindSpots(inputs, policy), Moves: inputs.Moves, Guard: inputs.Guard,
			Workloads: bases(view, inputs.Probes), Waivers: waivers, Notices: notices(inputs, workloads, policy),
		},
		Instances: next.instances, Masks: masks, Interruption: inputs.Snapshot.Interruption,
		FormerNames: names, Rehearse: simulated.rehearse,
	}
	for _, f := range next.findings {
		report.Findings = append(report.Findings, policy.apply(f))
	}
	dateActions(report)
	describeCluster(report, inputs.Snapshot, workloads, collected.racks)
	// A check that has failed may have failed in the simulator.
	if !slices.ContainsFunc(collected.statuses, func(c v1.CheckStatus) bool { return c.Status == v1.Failed }) {
		simulated.tally(&report.Totals)
	}
	report.ApplyWaivers()
	report.Decide()
	report.Planner = plan.NewCache(view, simulated.costs).Plan
	return Evaluation{Report: report, Snapshot: inputs.Snapshot, Workloads: workloads, Disruption: view, Policy: policy}, next
}

// dateActions starts each unfinished action's duration from its finding's clock.
func dateActions(report *finding.Report) {
	since := map[v1.Workload]time.Time{}
	for i := range report.Findings {
		if f := &report.Findings[i]; f.Reason == finding.ActionStuck {
			since[f.Workload] = f.Since
		}
	}
	for i := range report.Measurements.Actions {
		action := &report.Measurements.Actions[i]
		action.Since = cluster.Earliest(since[action.Workload], report.EvaluatedAt)
	}
}

func activeWaivers(waivers []v1.Waiver, now time.Time) []v1.Waiver {
	return slices.DeleteFunc(waivers, func(w v1.Waiver) bool { return !w.Active(now) })
}

func wholeSeconds(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
