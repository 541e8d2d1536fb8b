package plan_test

import (
	"fmt"
	"testing"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/placement"
	"github.com/holdpoint/holdpoint/internal/plan"
)

// BenchmarkBest plans for every workload of clusters in which all are badly
// spread. The time should grow about tenfold from one size to the next.
func BenchmarkBest(b *testing.B) {
	for _, shape := range fixture.SickShapes() {
		for _, size := range []int{shape.Size / 10, shape.Size} {
			b.Run(fmt.Sprintf("%s/%d", shape.Name, size), func(b *testing.B) {
				snapshot := shape.Build(size).Snapshot()
				workloads := cluster.Group(snapshot, cluster.Grouping{}).All
				b.ReportAllocs()
				for b.Loop() {
					planner := plan.New(snapshot, placement.New(snapshot))
					for _, w := range workloads {
						if _, found := planner.Best(w); !found {
							b.Fatalf("no replica of %s is badly placed", w.Name)
						}
					}
				}
			})
		}
	}
}
