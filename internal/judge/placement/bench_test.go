package placement_test

import (
	"fmt"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

func successorsOn(snapshot *cluster.Snapshot, index *placement.Index, node *cluster.Node) []placement.Candidate {
	var candidates []placement.Candidate
	for _, pod := range snapshot.PodsOn(node.Name) {
		candidates = append(candidates, index.Successor(pod.Namespace, cluster.Replica{Pod: pod, Claims: pod.Claims}))
	}
	return candidates
}

// BenchmarkDrainEachNode rehearses every node's drain apart. The time should
// grow about tenfold from one size to the next.
func BenchmarkDrainEachNode(b *testing.B) {
	for _, shape := range fixture.SickShapes() {
		for _, size := range []int{shape.Size / 10, shape.Size} {
			b.Run(fmt.Sprintf("%s/%d", shape.Name, size), func(b *testing.B) {
				snapshot := shape.Build(size).Snapshot()
				b.ReportAllocs()
				for b.Loop() {
					index := placement.New(snapshot)
					for _, node := range snapshot.Nodes {
						r := index.Rehearse(node)
						for _, c := range successorsOn(snapshot, index, node) {
							r.Move(c)
						}
					}
				}
			})
		}
	}
}

// fleet has 1,000 nodes in three zones, with 30 pods each and room for 33. A
// third of the workloads have anti-affinity, and a third a spread by zone.
func fleet() *cluster.Snapshot {
	const nodes, replicas = 1000, 10
	c := fixture.New()
	name := func(i int) string { return fmt.Sprintf("node-%04d", i%nodes) }
	for i := range nodes {
		node := fixture.New(name(i)).Node(name(i))
		node.Labels[zone] = fmt.Sprint(i % 3)
		c.Add(node)
	}
	for w := range 3 * nodes {
		app := fmt.Sprint("app", w)
		for i := range replicas {
			pod := c.OwnedPod(fmt.Sprint(app, "-", i), fixture.Owner("apps/v1", "ReplicaSet", app), fixture.NoClaims, name(w+7*i))
			pod.Labels["app"] = app
			request(&pod.Spec, corev1.ResourceCPU, "120m")
			switch w % 3 {
			case 0:
				pod.Spec.Affinity = fixture.Apart(app, host)
			case 1:
				spread(&pod.Spec, app, zone).MaxSkew = 2
			}
		}
	}
	return c.Snapshot()
}

// BenchmarkUpgrade drains node after node in one Rehearsal, following the pods.
func BenchmarkUpgrade(b *testing.B) {
	snapshot := fleet()
	for _, strategy := range []string{"in-place", "replace"} {
		b.Run(strategy, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				b.ReportMetric(float64(upgrade(snapshot, strategy == "replace")), "moves")
			}
		})
	}
}

func upgrade(snapshot *cluster.Snapshot, replace bool) (moves int) {
	index := placement.New(snapshot)
	r := index.Rehearse()
	arrived := map[*cluster.Node][]placement.Candidate{}
	for _, node := range snapshot.Nodes {
		if replace {
			surge := *node
			surge.Name, surge.Labels = "new-"+node.Name, maps.Clone(node.Labels)
			surge.Labels[host] = surge.Name
			r.AddNode(&surge)
		}
		r.Cordon(node)
		for _, c := range append(successorsOn(snapshot, index, node), arrived[node]...) {
			if outlook := r.Move(c); outlook.Obstacle == fits {
				arrived[outlook.Node] = append(arrived[outlook.Node], c)
				moves++
			}
		}
		if replace {
			r.RemoveNode(node)
		} else {
			r.Uncordon(node)
		}
	}
	return moves
}
