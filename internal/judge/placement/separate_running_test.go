package placement_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// Where the pods run now settles the question only if their successors may stay there.
func TestUnplaceableOfRunningPods(t *testing.T) {
	t.Parallel()
	onlyA := fixture.NodesWith(corev1.LabelHostname, "a")
	for name, tt := range map[string]struct {
		key    string
		change func(*fixture.Cluster)
		want   []int
	}{
		"apart":       {corev1.LabelHostname, func(*fixture.Cluster) {}, nil},
		"in one zone": {corev1.LabelTopologyZone, func(c *fixture.Cluster) { c.Zone("z", "a", "b") }, []int{1}},
		"a volume that is on the other's node": {corev1.LabelHostname, func(c *fixture.Cluster) {
			fixture.Get[*corev1.PersistentVolume](c, "pv-db-1").Spec.NodeAffinity.Required = onlyA
		}, []int{1}},
	} {
		c := fixture.New("a", "b")
		c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
		tt.change(c)
		snapshot := c.Snapshot()
		index := placement.New(snapshot)
		var candidates []placement.Candidate
		for _, node := range []string{"a", "b"} {
			pod := snapshot.PodsOn(node)[0]
			candidates = append(candidates, index.Successor(pod.Namespace, cluster.Replica{Pod: pod, Claims: pod.Claims}))
		}
		if got := index.Unplaceable(candidates, tt.key); !slices.Equal(got, tt.want) {
			t.Errorf("%s: %v are left over; want %v", name, got, tt.want)
		}
	}
}
