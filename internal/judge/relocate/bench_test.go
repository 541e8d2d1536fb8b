package relocate_test

import (
	"fmt"
	"testing"

	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
)

// BenchmarkBest plans for every workload of clusters in which all are badly
// spread. The time should grow about tenfold from one size to the next.
func BenchmarkBest(b *testing.B) {
	for _, shape := range fixture.SickShapes() {
		for _, size := range []int{shape.Size / 10, shape.Size} {
			b.Run(fmt.Sprintf("%s/%d", shape.Name, size), func(b *testing.B) {
				snapshot := shape.Build(size).Snapshot()
				workloads := group.Gather(snapshot, group.Rules{}).All
				b.ReportAllocs()
				for b.Loop() {
					planner := relocate.New(disruption.New(disruption.Cluster{Snapshot: snapshot, Workloads: workloads, Placement: placement.New(snapshot), Nodes: disruption.SummariseNodes(snapshot, fixture.At(0))}))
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
