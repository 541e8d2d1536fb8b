package main

import (
	"slices"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// The figures mean something only if every check runs, and finds what was planted.
func TestTheFleetIsJudged(t *testing.T) {
	t.Parallel()
	f := newFleet(4000, time.Now())
	evaluation, _ := generate(t, f).evaluate(engine.Memory{})
	for _, check := range evaluation.Report.Checks {
		if check.Status != v1.OK {
			t.Errorf("check %s is %s: %s", check.Name, check.Status, check.Note)
		}
	}
	var got []string
	for _, found := range evaluation.Report.Findings {
		got = append(got, found.Workload.Name+" "+string(found.Reason))
	}
	slices.Sort(got)
	// CassKop's capture has that finding by itself.
	want := []string{"cassandra-cluster BudgetMissing"}
	for _, set := range []string{"db-199", "db-299", "db-399", "db-99"} {
		want = append(want, set+" WorkloadSinglePointOfFailure")
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
	resources := 0
	for _, w := range evaluation.Workloads.All {
		if w.Resource != nil && len(w.Pods) == 3 {
			resources++
		}
	}
	if want := f.pods() / podsPerOperatorResource; resources != want {
		t.Errorf("%d operator resources have their pods; want %d", resources, want)
	}
}

func TestOnlyTheSickShapesAreBadlyPlaced(t *testing.T) {
	t.Parallel()
	badlyPlaced := func(in input) int {
		evaluation, _ := in.evaluate(engine.Memory{})
		workloads := map[v1.Workload]bool{}
		for _, found := range evaluation.Report.Findings {
			if found.Check == finding.CheckSpread {
				workloads[found.Workload] = true
			}
		}
		return len(workloads)
	}
	const nodes = 10
	for _, s := range scenarios(t) {
		if s.twin == nil {
			continue
		}
		want := nodes
		if s.name == "one-set" {
			want = 1
		}
		if sick, twin := badlyPlaced(s.build(nodes)), badlyPlaced(s.twin(nodes)); sick != want || twin != 0 {
			t.Errorf("%s has %d badly placed workloads and its twin %d; want %d and 0", s.name, sick, twin, want)
		}
	}
}

// BenchmarkEvaluate is for profiling a row of the table.
func BenchmarkEvaluate(b *testing.B) {
	for _, s := range scenarios(b) {
		b.Run(s.name, func(b *testing.B) {
			in := s.build(s.size)
			_, memory := in.evaluate(engine.Memory{})
			b.ReportAllocs()
			for b.Loop() {
				_, memory = in.evaluate(memory)
			}
		})
	}
}

// BenchmarkChange is for profiling a row of the table of changes.
func BenchmarkChange(b *testing.B) {
	c := newChanging(fleetOf(b, 150_000, 1500))
	for _, change := range podChanges() {
		b.Run(change.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				c.step(change)
			}
		})
	}
}
