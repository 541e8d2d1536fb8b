package placement_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// mostPlaced tries every assignment of candidates to distinct nodes.
func mostPlaced(options [][]string, taken []string) int {
	if len(options) == 0 {
		return 0
	}
	best := mostPlaced(options[1:], taken)
	for _, node := range options[0] {
		if !slices.Contains(taken, node) {
			best = max(best, 1+mostPlaced(options[1:], append(slices.Clip(taken), node)))
		}
	}
	return best
}

func TestUnplaceableAgreesWithBruteForce(t *testing.T) {
	nodes := []string{"a", "b", "c", "d", "e"}
	index := placement.New(fixture.New(nodes...).Snapshot())
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		options := make([][]string, 2+random.IntN(5))
		candidates := make([]placement.Candidate, len(options))
		for i := range options {
			for range 1 + random.IntN(3) {
				options[i] = append(options[i], nodes[random.IntN(len(nodes))])
			}
			candidates[i].Volumes = []*cluster.Volume{{Reach: cluster.NewReach(fixture.NodesWith(corev1.LabelHostname, options[i]...))}}
		}
		if got, want := len(index.Unplaceable(candidates, corev1.LabelHostname)), len(options)-mostPlaced(options, nil); got != want {
			t.Fatalf("%v leaves %d over, want %d", options, got, want)
		}
	}
}

func TestTiedToNode(t *testing.T) {
	c := fixture.New("a", "b")
	c.Zone("east", "a")
	c.Node("a").Labels["storage.example.com/machine"] = "a"
	index := placement.New(c.Snapshot())
	for _, tc := range []struct {
		selector *corev1.NodeSelector
		want     bool
	}{
		{nil, false},
		{fixture.NodesWith(corev1.LabelTopologyZone, "east"), false},
		{fixture.NodesWith(corev1.LabelHostname, "a", "b"), false},
		{fixture.NodesWith(corev1.LabelHostname, "a"), true},
		{fixture.NodesWith(corev1.LabelHostname, "gone"), true},
		{fixture.NodesWith("storage.example.com/machine", "a"), true},
	} {
		if got := index.TiedToNode(&cluster.Volume{Reach: cluster.NewReach(tc.selector)}); got != tc.want {
			t.Errorf("%v: %v, want %v", tc.selector, got, tc.want)
		}
	}
}
