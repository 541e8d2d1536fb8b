package engine_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
)

func TestAnOutageEndsAfterNinetyMinutesHoweverOftenItsPodsAreRecreated(t *testing.T) {
	w := newWatcher(t)
	w.StatefulSet("db", fixture.LocalVolumes, "a", "a")
	w.verdict(99, v1.Blocked)
	for m := 100; m <= 200; m += 10 {
		fixture.Unschedule(w.Pod("db-0"), minute(m))
		fixture.Unschedule(w.Pod("db-1"), minute(m))
		if m < 190 {
			w.verdict(m, v1.Blocked)
		} else {
			w.verdict(m, v1.Safe)
		}
		w.restart()
	}
}

func TestAnOutageThatWasNotWatched(t *testing.T) {
	pending := func(m int) func(*watcher, *corev1.Pod) {
		return func(_ *watcher, pod *corev1.Pod) { fixture.Unschedule(pod, minute(m)) }
	}
	for name, tc := range map[string]struct {
		stop func(*watcher, *corev1.Pod)
		want v1.Severity
	}{
		"began 89 minutes ago":   {pending(111), v1.Blocker},
		"began 90 minutes ago":   {pending(110), v1.Warning},
		"left no pod to date it": {func(w *watcher, pod *corev1.Pod) { w.Remove(pod) }, v1.Blocker},
		"is none without a bound claim": {func(w *watcher, pod *corev1.Pod) {
			fixture.Unschedule(pod, minute(180))
			fixture.Get[*corev1.PersistentVolumeClaim](w.Cluster, "data-"+pod.Name).Spec.VolumeName = ""
		}, v1.Warning},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatcher(t)
			w.StatefulSet("db", fixture.NetworkVolumes, "a", "b")
			tc.stop(w, w.Pod("db-0"))
			tc.stop(w, w.Pod("db-1"))
			if got := w.at(200).Findings[0]; got.Severity != tc.want {
				t.Errorf("got %+v, want a %s", got, tc.want)
			}
		})
	}
}

func TestAReadyPodOnADeadNodeIsDown(t *testing.T) {
	w := newWatcher(t)
	w.StatefulSet("db", fixture.LocalVolumes, "a", "b", "c")
	w.Node("a").Status.Conditions = []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: metav1.NewTime(minute(58))},
	}
	report := w.expect(60, finding.ReplicaUnavailable, v1.Pending, 58)
	isUnavailable := func(f v1.Finding) bool { return f.Reason == finding.ReplicaUnavailable }
	evidence := report.Findings[slices.IndexFunc(report.Findings, isUnavailable)].Evidence
	if !slices.ContainsFunc(evidence, func(line string) bool { return strings.Contains(line, "its node a is not Ready") }) {
		t.Errorf("the evidence does not name the node: %q", evidence)
	}
	// The replica on the dead node may go, but no kubelet is there to stop it.
	for node, want := range map[string]v1.Reason{"a": finding.DrainBlocked, "b": finding.ReplicaUnavailable} {
		if got := forNode(t, report, node); got.Verdict != v1.Blocked || len(got.Findings) != 1 || got.Findings[0].Reason != want {
			t.Errorf("node %s is %s, want it blocked by %s alone: %+v", node, got.Verdict, want, got.Findings)
		}
	}

	// A manifest says nothing of how a node is doing.
	w.Node("a").Status = corev1.NodeStatus{}
	w.verdict(61, v1.Safe)
}

func TestAReadyPodWhoseNodeWasDeletedIsDown(t *testing.T) {
	w := newWatcher(t)
	w.StatefulSet("db", fixture.NetworkVolumes, "a", "b", "c")
	w.Remove(w.Node("a"))
	// Nothing says when the Node went, so the grace begins now.
	report := w.expect(60, finding.ReplicaUnavailable, v1.Pending, 60)
	got := forNode(t, report, "b")
	if got.Verdict == v1.Safe || len(got.Findings) != 1 || !slices.Contains(got.Findings[0].Evidence, "pod db-0 is still marked Ready, but its node a has been deleted") {
		t.Errorf("node b is %s, want it refused because of the deleted node: %+v", got.Verdict, got.Findings)
	}
	w.expect(90, finding.ReplicaUnavailable, v1.Firing, 60)
}

func TestANodeThatWasNotReadIsNotTakenForDeleted(t *testing.T) {
	for name, hide := range map[string]func(*watcher){
		"a dump of some nodes":    func(w *watcher) { w.Origin.FromFiles = true },
		"a watch without contact": func(w *watcher) { w.cover(cluster.KindNode, cluster.Stale) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatcher(t)
			w.StatefulSet("db", fixture.NetworkVolumes, "a", "b", "c")
			w.Remove(w.Node("a"))
			hide(w)
			for _, f := range w.at(60).Findings {
				if f.Reason == finding.ReplicaUnavailable {
					t.Errorf("got %+v", f)
				}
			}
		})
	}
}
