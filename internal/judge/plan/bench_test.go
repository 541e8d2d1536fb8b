//go:build unix

package plan_test

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// fleet has 1,000 nodes in three zones, with 30 pods each and room for 33. Half
// of its 6,000 workloads are stateful, a third have anti-affinity, and two in five
// have a budget.
func fleet() *scene {
	const nodes, replicas = 1000, 5
	s := newScene("")
	name := func(i int) string { return fmt.Sprintf("node-%04d", i%nodes) }
	for i := range nodes {
		node := fixture.New(name(i)).Node(name(i))
		node.Labels[corev1.LabelTopologyZone] = fmt.Sprint(i % 3)
		s.Add(node)
	}
	for w := range 6 * nodes {
		app, part := fmt.Sprint("app", w), newScene("")
		var places []string
		for i := range replicas {
			places = append(places, name(w+7*i))
			part.Add(s.Objects[(w+7*i)%nodes])
		}
		if w%2 == 0 {
			storage := []fixture.Storage{fixture.NetworkVolumes, fixture.ZonalVolumes}[w/2%2]
			part.StatefulSet(app, storage, places...).Annotations = map[string]string{"holdpoint.io/tolerates": "minority"}
		} else {
			for i, node := range places {
				part.OwnedPod(fmt.Sprint(app, "-", i), fixture.Owner("apps/v1", "ReplicaSet", app), fixture.NoClaims, node).Labels["app"] = app
			}
		}
		for i := range replicas {
			spec := &part.Pod(fmt.Sprint(app, "-", i)).Spec
			spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("120m")}}}}
			if w%3 == 0 {
				spec.Affinity = fixture.Apart(app, corev1.LabelHostname)
			}
		}
		if w%5 < 2 {
			part.budget(app, app, 1)
		}
		s.Add(part.Objects[replicas:]...)
	}
	return s
}

func processorTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkPlan should stay well under 5 s of processor time for each plan.
func BenchmarkPlan(b *testing.B) {
	s := fleet()
	for _, strategy := range []disruption.Strategy{disruption.InPlace, disruption.Replace} {
		for _, parallel := range []int{1, 10} {
			b.Run(fmt.Sprint(strategy, "/", parallel), func(b *testing.B) {
				s.policy.Strategy = strategy
				evaluation := s.evaluate()
				b.ReportAllocs()
				start, runs := processorTime(b), 0
				for b.Loop() {
					// Other options keep the Report from answering with its last plan.
					runs++
					made, err := evaluation.Report.Plan(b.Context(), v1.PlanOptions{MaxParallel: parallel, NodeTime: time.Minute + time.Duration(runs)})
					if err != nil || made.Unplanned != nil {
						b.Fatal("there is no whole plan:", err)
					}
					b.ReportMetric(float64(len(made.Waves)), "waves")
				}
				b.ReportMetric((processorTime(b)-start).Seconds()/float64(b.N), "cpu-s/op")
			})
		}
	}
}
