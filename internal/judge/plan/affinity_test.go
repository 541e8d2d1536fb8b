package plan_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/fixture"
)

// The pods of db must run beside a pod of web, and all start on node a.
func TestWhatRequiredPodAffinityCosts(t *testing.T) {
	for name, test := range map[string]struct {
		db, web     fixture.Storage
		pods, key   string
		wantVerdict v1.Verdict
		want        []string
	}{
		"they follow the pod that they need":       {fixture.NetworkVolumes, fixture.NoClaims, "aa", corev1.LabelHostname, v1.Safe, nil},
		"they wait for one that cannot move":       {fixture.NetworkVolumes, fixture.LocalVolumes, "aa", corev1.LabelHostname, v1.Blocked, []string{"hang db [1]"}},
		"a pinned pod is left behind":              {fixture.LocalVolumes, fixture.NoClaims, "a", corev1.LabelHostname, v1.Blocked, []string{"lost db [1]"}},
		"two pinned pods come back together":       {fixture.LocalVolumes, fixture.LocalVolumes, "a", corev1.LabelHostname, v1.Safe, nil},
		"the pod that it needs stays in the zone":  {fixture.LocalVolumes, fixture.ZonalVolumes, "a", corev1.LabelTopologyZone, v1.Safe, nil},
		"the pod that it needs may leave the zone": {fixture.LocalVolumes, fixture.NoClaims, "a", corev1.LabelTopologyZone, v1.Safe, []string{"lost? db [1]"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene("abc")
			s.Zone("east", "a", "c")
			s.Zone("west", "b")
			s.StatefulSet("web", test.web, "a")
			s.EachPodSpec(s.group("db", "all-but-one", test.pods, test.db), func(spec *corev1.PodSpec) {
				spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
					TopologyKey: test.key, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
				}}}}
			})
			s.budget("db", "db", 1)
			made := s.plan(t, v1.PlanOptions{Selector: corev1.LabelHostname + "=a"})
			made.Costs = slices.DeleteFunc(slices.Clone(made.Costs), func(cost v1.Cost) bool { return !isGrave(cost) })
			answer, _ := s.evaluate().Report.ForNode("a")
			if costs := costsOf(made); answer.Verdict != test.wantVerdict || !slices.Equal(costs, test.want) {
				t.Errorf("node a is %s, and costs %q; want %s and %q", answer.Verdict, costs, test.wantVerdict, test.want)
			}
		})
	}
}
