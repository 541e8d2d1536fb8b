// Package engine turns observations into findings. It owns every clock, and
// is a pure function: what it must remember goes out and comes back as Memory.
package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/placement"
)

// Inputs is everything that was read from the world.
type Inputs struct {
	Snapshot *cluster.Snapshot
	Probes   cluster.Probes
	Moves    []finding.Move
	// Waivers are the expiring ones; the lasting ones are in the Policy.
	Waivers []finding.Waiver
	Notices []string
	// BlindSpots are what could not be read. Each makes the verdict unknown.
	BlindSpots []finding.BlindSpot
}

// Moment is the time of an evaluation.
type Moment struct {
	Now    time.Time
	Source finding.TimeSource
}

// At returns a Moment read from a clock.
func At(now time.Time) Moment { return Moment{Now: now, Source: finding.TimeFromClock} }

// Evaluation is a Report with what it was made from.
type Evaluation struct {
	Report    *finding.Report
	Snapshot  *cluster.Snapshot
	Workloads *cluster.Workloads
}

// Evaluate runs the checks and ages what they observe. It changes none of its
// arguments.
func Evaluate(inputs Inputs, memory Memory, policy Policy, moment Moment) (Evaluation, Memory) {
	workloads := cluster.Group(inputs.Snapshot, policy.Grouping)
	report := &finding.Report{
		APIVersion: finding.APIVersion, Kind: finding.ReportKind,
		EvaluatedAt: wholeSeconds(moment.Now), TimeSource: moment.Source,
		Findings: []finding.Finding{}, Moves: inputs.Moves,
		Waivers: activeWaivers(slices.Concat(policy.Waivers, inputs.Waivers), moment.Now),
	}
	for _, notice := range inputs.Notices {
		report.Notices = append(report.Notices, finding.Printable(notice))
	}
	report.Notices = append(report.Notices, unmatchedGlobNotices(inputs.Snapshot, workloads, policy.Gating)...)
	report.BlindSpots = blindSpots(inputs, policy, report.Waivers)
	collected := collect(inputs, workloads, policy, moment.Now, report)

	a := &ageing{snapshot: inputs.Snapshot, policy: policy, moment: moment, past: memory, checks: report.Checks}
	clocks := Clocks{}
	var fresh []finding.Finding
	for _, w := range workloads.All {
		if observed := collected.byWorkload[addressOf(w)]; len(observed) > 0 || len(memory.clocks) > 0 {
			fresh = append(fresh, a.age(w, observed, clocks)...)
		}
	}
	a.keepUnseen(clocks)

	next := Memory{clocks: clocks, watched: map[string]bool{}, findings: append(fresh, memory.stale(report.Checks)...)}
	for _, check := range report.Checks {
		next.watched[check.Name] = check.Status != finding.Failed && check.Status != finding.Disabled
	}
	for _, f := range next.findings {
		report.Findings = append(report.Findings, policy.apply(f, report.Waivers))
	}
	dateActions(report)
	report.Findings = dropExplained(report.Findings, collected.byWorkload)
	describeCluster(report, inputs.Snapshot, workloads, collected.racks)
	report.Decide()
	return Evaluation{Report: report, Snapshot: inputs.Snapshot, Workloads: workloads}, next
}

// observation is a check's merged observation of one reason in one workload.
type observation struct {
	finding.Observation
	check string
}

func (o *observation) key() finding.Key {
	return finding.Key{Check: o.check, Reason: o.Reason, Workload: o.Workload}
}

type collection struct {
	byWorkload map[finding.Workload][]observation
	racks      map[finding.Workload][]finding.Rack
}

// collect runs each check that can run, and puts statuses and measurements
// in the report.
func collect(inputs Inputs, workloads *cluster.Workloads, policy Policy, now time.Time, report *finding.Report) collection {
	input := &collectors.Input{
		Snapshot: inputs.Snapshot, Workloads: workloads.All, Placement: placement.New(inputs.Snapshot),
		Probes: inputs.Probes, Now: now, Settings: policy.Settings,
	}
	c := collection{byWorkload: map[finding.Workload][]observation{}, racks: map[finding.Workload][]finding.Rack{}}
	for _, collector := range collectors.All() {
		status := statusOf(collector, input, policy)
		if status.Status == finding.OK || status.Status == finding.Partial {
			result := collector.Collect(input)
			status = withResult(status, &result)
			for _, o := range result.Observations {
				c.byWorkload[o.Workload] = merge(c.byWorkload[o.Workload], observation{o, collector.Name})
			}
			report.Measurements.Add(result.Measurements)
			maps.Copy(c.racks, result.Racks)
		}
		status.Note = finding.Printable(status.Note)
		status.Waived = slices.ContainsFunc(report.Waivers, func(w finding.Waiver) bool { return w.CoversCheck(status.Name) })
		report.Checks = append(report.Checks, status)
	}
	return c
}

// dateActions starts each unfinished action's duration from its finding's clock.
func dateActions(report *finding.Report) {
	since := map[finding.Workload]time.Time{}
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

func activeWaivers(waivers []finding.Waiver, now time.Time) []finding.Waiver {
	return slices.DeleteFunc(waivers, func(w finding.Waiver) bool { return !w.Active(now) })
}

func addressOf(w *cluster.Workload) finding.Workload {
	return finding.Workload{Namespace: w.Namespace, Kind: string(w.Kind), Name: w.Name}
}

func wholeSeconds(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
