package collectors_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// drainFleet is one namespace with three budgets and thirty pods for each node.
type drainFleet struct {
	nodes int
	// together is how many of a workload's ten pods share a node.
	together int
	// full leaves no room on any node, and closed lets no budget allow anything.
	full, closed bool
	// apart gives every pod a required anti-affinity to its siblings.
	apart bool
}

func (f drainFleet) input() disruption.Cluster {
	var records []cluster.Record
	node := func(i int) string { return fmt.Sprintf("node-%04d", i%f.nodes) }
	cpu := int64(64_000)
	if f.full {
		cpu = 3000
	}
	for i := range f.nodes {
		records = append(records, &cluster.Node{
			Meta: cluster.Meta{Kind: cluster.KindNode, Name: node(i)}, Ready: true,
			Labels: map[string]string{corev1.LabelHostname: node(i)}, Allocatable: cluster.Resources{MilliCPU: cpu},
		})
	}
	spare := 1
	if f.closed {
		spare = 0
	}
	for w := range 3 * f.nodes {
		name := fmt.Sprint("release-", w)
		selected := labels.Set{"app.kubernetes.io/name": "chart", "app.kubernetes.io/instance": name}
		records = append(records, &cluster.Budget{
			Meta:     cluster.Meta{Kind: cluster.KindBudget, Namespace: "all", Name: name},
			Selector: labels.SelectorFromSet(selected), MaxUnavailable: new(intstr.FromInt(spare)),
			Observed: true, ExpectedPods: 10, CurrentHealthy: 10, DesiredHealthy: 10 - spare, DisruptionsAllowed: spare,
		})
		var spec corev1.PodSpec
		if f.apart {
			spec.Affinity = fixture.Apart(name, corev1.LabelHostname)
		}
		for i := range 10 {
			pod := fmt.Sprint(name, "-", i)
			records = append(records, &cluster.Pod{
				Meta: cluster.Meta{Kind: cluster.KindPod, Namespace: "all", Name: pod}.
					OwnedBy(cluster.Owner{Kind: "Release.example.com", Name: name, UID: types.UID(name)}),
				// A label of its own keeps a pod from sharing its siblings' look-up.
				Labels:     cluster.NewLabels(labels.Merge(selected, labels.Set{"app.kubernetes.io/version": "1", "app": name, "pod": pod})),
				Scheduling: cluster.NewScheduling(&spec),
				Node:       node(w + 7*max(i+1, f.together)), Phase: corev1.PodRunning, ReadyCondition: true, Requests: cluster.Resources{MilliCPU: 100},
			})
		}
	}
	snapshot := cluster.NewSnapshot(fixture.New().Origin, records)
	return disruption.Cluster{Snapshot: snapshot, Workloads: group.Gather(snapshot, group.Rules{}).All, Systems: systems.Builtin()}
}

func collectDrainOf(c disruption.Cluster) finding.Result {
	all := collectors.All()
	c.Placement, c.Nodes = placement.New(c.Snapshot), disruption.SummariseNodes(c.Snapshot, c.Now)
	drain := all[slices.IndexFunc(all, func(c collectors.Collector) bool { return c.Name == finding.CheckDrain })]
	return drain.Collect(&collectors.Input{View: disruption.New(c)})
}

func BenchmarkDrain(b *testing.B) {
	for _, fleet := range []struct {
		name string
		drainFleet
	}{
		{"spread/nodes=500", drainFleet{nodes: 500}},
		{"spread/nodes=5000", drainFleet{nodes: 5000}},
		{"paired/nodes=5000", drainFleet{nodes: 5000, together: 2}},
		{"apart/nodes=5000", drainFleet{nodes: 5000, together: 2, apart: true}},
		{"closed/nodes=5000", drainFleet{nodes: 5000, closed: true}},
		{"full/nodes=5000", drainFleet{nodes: 5000, together: 2, full: true}},
	} {
		b.Run(fleet.name, func(b *testing.B) {
			in := fleet.input()
			b.ReportAllocs()
			for b.Loop() {
				collectDrainOf(in)
			}
		})
	}
}

func TestDrainRehearsesEveryNodeOfAFullCluster(t *testing.T) {
	t.Parallel()
	const nodes = 500
	result := collectDrainOf(drainFleet{nodes: nodes, together: 2, full: true}.input())
	if len(result.Observations) != 3*nodes || result.Partial != nil {
		t.Errorf("%d observations, want %d; partial: %v", len(result.Observations), 3*nodes, result.Partial)
	}
}
