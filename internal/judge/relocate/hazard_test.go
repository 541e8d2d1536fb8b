package relocate_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
)

func (s *scene) budget(allowed int32) {
	s.Add(&policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: fixture.Namespace, Name: "db"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
		Status:     policyv1.PodDisruptionBudgetStatus{ExpectedPods: 2, DisruptionsAllowed: allowed},
	})
}

// moveOf plans to take a pod off node a, whether or not that is the best move.
func (s *scene) moveOf(pod string) (*relocate.Planner, *relocate.Move) {
	planner, w := s.planner()
	i := slices.IndexFunc(w.Replicas, func(r cluster.Replica) bool { return r.Name == pod })
	return planner, new(planner.MoveFrom(w, w.Replicas[i], "a"))
}

func TestHazard(t *testing.T) {
	deleted := new(metav1.NewTime(fixture.At(0)))
	for _, test := range []struct {
		name   string
		change func(*scene)
		want   string
	}{
		{"none", func(s *scene) { s.budget(1) }, ""},
		{"the mover alone is unready", func(s *scene) { fixture.SetReady(s.Pod("db-1"), false, fixture.At(0)) }, ""},
		{"both are unready", func(s *scene) {
			fixture.SetReady(s.Pod("db-0"), false, fixture.At(0))
			fixture.SetReady(s.Pod("db-1"), false, fixture.At(0))
		}, "replica db-0 is not Ready"},
		{"the peer has not settled", func(s *scene) {
			s.set.Annotations = map[string]string{cluster.SettleAnnotation: "100h"}
		}, "pod db-0 has been Ready for"},
		{"the peer's node has died", func(s *scene) { s.Node("a").Status.Conditions = nil }, "the node of replica db-0 is not ready"},
		{"the peer's claim is Terminating", func(s *scene) { s.claim("data-db-0").DeletionTimestamp = deleted }, "claim data-db-0 of replica db-0 is being deleted"},
		{"the peer's volume is Terminating", func(s *scene) { s.volume("pv-db-0").DeletionTimestamp = deleted }, "the volume of claim data-db-0 of replica db-0 is being deleted"},
		{"the peer's volume is lost", func(s *scene) { s.claim("data-db-0").Status.Phase = corev1.ClaimLost }, "claim data-db-0 of replica db-0 is not bound"},
		{"the mover's claim is Terminating", func(s *scene) { s.claim("data-db-1").DeletionTimestamp = deleted }, "claim data-db-1 of replica db-1 is being deleted"},
		{"the mover's claim is owned by its pod", func(s *scene) {
			s.claim("data-db-1").OwnerReferences = []metav1.OwnerReference{fixture.Owner("v1", "Pod", "db-1")}
		}, "goes when its pod does"},
		{"the mover is terminating", func(s *scene) { fixture.Terminate(s.Pod("db-1"), fixture.At(0), time.Minute) }, "on its way out"},
		{"a rollout", func(s *scene) { s.Revise(s.set, "db-2", fixture.At(0)) }, "a rollout of StatefulSet db is under way"},
		{"a rollout that the mover stalls", func(s *scene) { s.strand(corev1.LabelHostname); s.budget(0) }, ""},
		{"OnDelete", func(s *scene) {
			s.Revise(s.set, "db-2", fixture.At(0))
			s.set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
		}, ""},
		{"a change not yet observed", func(s *scene) { s.set.Generation++ }, "has just been changed"},
		{"scaling up", func(s *scene) { s.set.Spec.Replicas = new(int32(3)) }, "replica db-2 is not Ready"},
		{"scaling down", func(s *scene) {
			s.OwnedPod("db-2", s.Pod("db-0").OwnerReferences[0], fixture.NoClaims, "b")
		}, "StatefulSet db is scaling down"},
		{"an upgrade", func(s *scene) { s.Records = append(s.Records, &cluster.Version{Upgrading: true}) }, "a cluster upgrade is under way"},
		{"an upgrade that is being refused", func(s *scene) { s.Records = append(s.Records, &cluster.Version{}) }, ""},
		{"a stale cache", func(s *scene) {
			s.Origin.Coverage[cluster.KindNode] = cluster.KindCoverage{Availability: cluster.Stale}
		}, "the Node objects are stale"},
		{"the budget", func(s *scene) { s.budget(0) }, "PodDisruptionBudget db forbids the eviction"},
		{"a backup holds the claim", func(s *scene) {
			mount(&s.OwnedPod("backup", fixture.Owner("batch/v1", "Job", "backup"), fixture.NoClaims, "a").Spec, "data-db-1")
		}, "claim data-db-1 is shared with pod backup"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScene(fixture.LocalVolumes, "a", "a")
			test.change(s)
			planner, move := s.moveOf("db-1")
			if have := planner.Hazard(move); !strings.Contains(have, test.want) || test.want == "" && have != "" {
				t.Errorf("have %q, want %q", have, test.want)
			}
		})
	}
}

func TestConsents(t *testing.T) {
	const move, drop, openShift = cluster.MoveAnnotation, cluster.DropAnnotation, cluster.OpenShiftDropAnnotation
	for _, test := range []struct {
		name           string
		storage        fixture.Storage
		key, value     string
		flag, template bool
		asked, enough  bool
	}{
		{name: "move", storage: fixture.ZonalVolumes, key: move, value: "yes", asked: true, enough: true},
		{name: "move, misspelt", storage: fixture.ZonalVolumes, key: move, value: "true", asked: true},
		{name: "move does not allow a drop", storage: fixture.LocalVolumes, key: move, value: "yes", asked: true},
		{name: "drop", storage: fixture.LocalVolumes, key: drop, value: "uid-data-db-1", asked: true, enough: true},
		{name: "drop allows a move", storage: fixture.ZonalVolumes, key: drop, value: "uid-data-db-1", asked: true, enough: true},
		{name: "drop, of another claim", storage: fixture.LocalVolumes, key: drop, value: "uid-data-db-0", asked: true},
		{name: "drop, restored from a backup", storage: fixture.ZonalVolumes, key: drop, value: "uid-of-old", asked: true},
		{name: "OpenShift's", storage: fixture.LocalVolumes, key: openShift, value: "yes", flag: true, asked: true, enough: true},
		{name: "OpenShift's, without the flag", storage: fixture.LocalVolumes, key: openShift, value: "yes"},
		{name: "OpenShift's, from a template", storage: fixture.LocalVolumes, key: openShift, value: "yes", flag: true, template: true, asked: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScene(test.storage, "a", "a")
			s.claim("data-db-1").Annotations = map[string]string{test.key: test.value}
			if test.template {
				s.set.Spec.VolumeClaimTemplates[0].Annotations = map[string]string{test.key: test.value}
			}
			_, m := s.best()
			consents := relocate.Consents{OpenShift: test.flag}
			if asked, lacking := consents.Asked(m), consents.Lacking(m); asked != test.asked || (lacking == "") != test.enough {
				t.Errorf("asked: %t, lacking: %q", asked, lacking)
			}
		})
	}
}
