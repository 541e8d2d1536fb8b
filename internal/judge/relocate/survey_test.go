package relocate_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
	"github.com/holdpoint/holdpoint/internal/output/render"
)

func TestSurvey(t *testing.T) {
	for _, test := range []struct {
		name, nodes string
		change      func(*scene, *engine.Inputs)
		want        string
	}{
		{"well spread", "a c", nil, "No workload is badly spread.\n"},
		{"a drop", "a a", nil, `data/db (StatefulSet): WorkloadSinglePointOfFailure
  All 2 replicas are on node a, so draining it takes the workload down.
  Move:     pod db-1, from a
  To:       b, c
  Fence:    a
  Deletes:  claim data-db-1 (volume pv-db-1, reclaim policy unknown)
  Remedy:   Let Holdpoint move pod db-1`},
		{"one zone", "a b", nil, "Move:     none would help"},
		{"a hazard", "a a", func(s *scene, _ *engine.Inputs) { s.budget(0) }, "Not now:  PodDisruptionBudget db forbids"},
		{"a waiver", "a a", func(_ *scene, in *engine.Inputs) { in.Waivers = []v1.Waiver{{Why: "known"}} }, "Not now:  the finding is waived"},
		{"a quorum of two", "a a", func(s *scene, _ *engine.Inputs) {
			s.Pod("db-0").Annotations = map[string]string{cluster.ToleratesAnnotation: "minority"}
		}, "Caution:  one of two members is no majority"},
		{"a dump without classes", "a a", func(s *scene, _ *engine.Inputs) {
			s.Remove(s.class)
			s.Origin.FromFiles = true
			delete(s.Origin.Coverage, cluster.KindStorageClass)
		}, "reclaim policy unknown)\n  Caution:  the StorageClasses could not be read"},
		{"a failed check", "a a", func(s *scene, _ *engine.Inputs) {
			s.Origin.Coverage[cluster.KindPod] = cluster.KindCoverage{Availability: cluster.Forbidden}
		}, "Not known: the spread check failed"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s, inputs := newScene(fixture.LocalVolumes, strings.Fields(test.nodes)...), engine.Inputs{}
			if test.change != nil {
				test.change(s, &inputs)
			}
			inputs.Snapshot = s.Snapshot()
			e, _ := engine.Evaluate(inputs, engine.Memory{}, engine.Policy{}, engine.At(fixture.At(0)))
			var text strings.Builder
			if err := render.SurveyText(&text, relocate.NewSurvey(e.Disruption, e.Workloads, e.Report, finding.Target{}), false); err != nil || !strings.Contains(text.String(), test.want) {
				t.Errorf("error %v\nhave %s\nwant %s", err, &text, test.want)
			}
		})
	}
}

// BenchmarkRemedies is what plans add to an evaluation of 200 nodes on which
// every one of 1,000 workloads is badly spread.
func BenchmarkRemedies(b *testing.B) {
	for name, spares := range map[string]int{"spare volumes": 200, "spares on one node": 1} {
		s := newScene(fixture.LocalVolumes)
		for i := range 200 {
			node := s.Node("a").DeepCopy()
			node.Name = fmt.Sprint("node-", i)
			node.Labels[corev1.LabelHostname] = node.Name
			s.Add(node)
		}
		for i := range 1000 {
			node := fmt.Sprint("node-", i%200)
			s.StatefulSet(fmt.Sprint("set-", i), fixture.LocalVolumes, node, node)
			s.spare(fmt.Sprint("spare-", i), fmt.Sprint("node-", i%spares))
		}
		snapshot := s.Snapshot()
		workloads := group.Gather(snapshot, group.Rules{})
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				planner := relocate.New(disruption.New(disruption.Cluster{Snapshot: snapshot, Workloads: workloads.All, Placement: placement.New(snapshot), Nodes: disruption.SummariseNodes(snapshot, fixture.At(0))}))
				for _, w := range workloads.All {
					if move, ok := planner.Best(w); ok {
						move.Remedy()
					}
				}
			}
		})
	}
}
