package main

import (
	"fmt"
	"testing"
)

// BenchmarkPlan is for profiling a row of the table.
func BenchmarkPlan(b *testing.B) {
	for _, u := range upgrades() {
		for _, nodes := range []int{plannedNodes / 10, plannedNodes} {
			b.Run(fmt.Sprintf("%s/%s/parallel=%d/nodes=%d", u.shape.Name, u.strategy, u.maxParallel, nodes), func(b *testing.B) {
				report := u.evaluate(nodes)
				b.ReportAllocs()
				start := ownProcessorTime(b)
				for run := 0; b.Loop(); run++ {
					u.plan(b, report, run)
				}
				b.ReportMetric((ownProcessorTime(b)-start).Seconds()/float64(b.N), "cpu-s/op")
			})
		}
	}
}
