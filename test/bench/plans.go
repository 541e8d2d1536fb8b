package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/test/lab"
)

const plannedNodes = 1000

// upgrade is a row of the table of plans.
type upgrade struct {
	shape       fixture.UpgradeShape
	strategy    disruption.Strategy
	maxParallel int
}

func upgrades() []upgrade {
	var all []upgrade
	for _, shape := range fixture.UpgradeShapes() {
		for _, strategy := range []disruption.Strategy{disruption.InPlace, disruption.Replace} {
			for _, maxParallel := range shape.MaxParallel {
				all = append(all, upgrade{shape, strategy, maxParallel})
			}
		}
	}
	return all
}

func planTable(t lab.T) string {
	// The collector runs as often as it does in the exporter.
	defer debug.SetGCPercent(debug.SetGCPercent(source.GCPercent))
	out := newTable("A plan for 1,000 nodes", "Strategy", "`--max-parallel`", "Processor time", "Times a tenth of it")
	for _, u := range upgrades() {
		whole, tenth := u.measure(t, plannedNodes), u.measure(t, plannedNodes/10)
		out.row(u.shape.Title, string(u.strategy), strconv.Itoa(u.maxParallel),
			fmt.Sprintf("%d ms", whole.Milliseconds()), fmt.Sprintf("%.1f", whole.Seconds()/tenth.Seconds()))
	}
	return out.String()
}

// measure gives the mean processor time of several plans, without the evaluation that precedes them.
func (u upgrade) measure(t lab.T, nodes int) time.Duration {
	const leastRuns, leastTime = 3, time.Second
	report := u.evaluate(nodes)
	runtime.GC()
	start, runs := ownProcessorTime(t), 0
	for ; runs < leastRuns || ownProcessorTime(t)-start < leastTime; runs++ {
		u.plan(t, report, runs)
	}
	return (ownProcessorTime(t) - start) / time.Duration(runs)
}

func (u upgrade) evaluate(nodes int) *finding.Report {
	inputs := engine.Inputs{Snapshot: u.shape.Build(nodes).Snapshot()}
	evaluation, _ := engine.Evaluate(inputs, engine.Memory{}, engine.Policy{Strategy: u.strategy}, engine.At(fixture.At(time.Hour)))
	return evaluation.Report
}

// plan gives each run other options, or the Report would answer with its last plan.
func (u upgrade) plan(t lab.T, report *finding.Report, run int) {
	made, err := report.Plan(t.Context(), v1.PlanOptions{MaxParallel: u.maxParallel, NodeTime: time.Minute + time.Duration(run)})
	must(t, err)
	if made.Unplanned != nil {
		t.Fatalf("the plan for %s leaves out %d nodes", u.shape.Name, len(made.Unplanned))
	}
}
