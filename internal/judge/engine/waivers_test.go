package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// addTroubledWorkload adds a StatefulSet with several things wrong at once.
func addTroubledWorkload(c *fixture.Cluster, name string, random *rand.Rand) {
	nodes := make([]string, 2+random.IntN(2))
	for i := range nodes {
		nodes[i] = []string{"a", "b", "c"}[random.IntN(3)]
	}
	set := c.StatefulSet(name, []fixture.Storage{fixture.NetworkVolumes, fixture.LocalVolumes}[random.IntN(2)], nodes...)
	if random.IntN(3) > 0 {
		c.Add(&policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: fixture.Namespace, Name: name},
			Spec: policyv1.PodDisruptionBudgetSpec{
				Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}, MaxUnavailable: new(intstr.FromInt32(1)),
			},
		})
	}
	if random.IntN(3) == 0 {
		c.Revise(set, name+"-2", minute(random.IntN(60)))
	}
	for i := range nodes {
		pod, at := c.Pod(fmt.Sprint(name, "-", i)), minute(random.IntN(60))
		switch random.IntN(12) {
		case 0:
			c.Remove(pod)
		case 1:
			fixture.Unschedule(pod, at)
		case 2:
			fixture.Terminate(pod, at, time.Minute)
		case 3:
			fixture.SetReady(pod, false, at)
		case 4:
			// In a dump, every check that reads claims now cannot judge the workload.
			c.Origin.FromFiles = true
			c.Remove(fixture.Get[*corev1.PersistentVolumeClaim](c, "data-"+pod.Name))
		}
	}
}

// outside returns the findings that a waiver does not cover, without what is
// only for display.
func outside(report *finding.Report, waiver v1.Waiver) []v1.Finding {
	findings := slices.DeleteFunc(slices.Clone(report.Findings), func(f v1.Finding) bool { return waiver.Covers(f.Key) })
	for i := range findings {
		findings[i].ExplainedBy = nil
	}
	return findings
}

func worstVerdict(findings []v1.Finding) v1.Verdict {
	for _, verdict := range finding.Verdicts() {
		if slices.ContainsFunc(findings, func(f v1.Finding) bool { return f.Verdict() == verdict }) {
			return verdict
		}
	}
	return v1.Safe
}

// expectOnlyWaived compares a Report with the same under one waiver.
func expectOnlyWaived(t *testing.T, before, after *finding.Report, waiver v1.Waiver) {
	t.Helper()
	rest := outside(before, waiver)
	if diff := cmp.Diff(rest, outside(after, waiver)); diff != "" {
		t.Fatalf("waiving %+v changes other findings for node %q (-before +after):\n%s", waiver, after.Node, diff)
	}
	if want := worstVerdict(rest); after.Verdict != want {
		t.Fatalf("waiving %+v makes node %q %s, though the rest call for %s", waiver, after.Node, after.Verdict, want)
	}
	// What fires must alert, itself or through the finding that explains it.
	for _, f := range after.Findings {
		alerts := func(shown *v1.Finding) bool {
			standsForIt := shown.Key == f.Key || (f.ExplainedBy != nil && shown.Key == *f.ExplainedBy)
			return standsForIt && shown.State == v1.Firing && shown.Severity == f.Severity
		}
		if f.State == v1.Firing && !slices.ContainsFunc(after.Unexplained(), alerts) {
			t.Fatalf("waiving %+v silences %+v", waiver, f)
		}
	}
}

func TestAWaiverChangesNothingOutsideItself(t *testing.T) {
	uncovered := map[v1.Reason]int{}
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 12))
		c := fixture.New("a", "b", "c")
		addTroubledWorkload(c, "db", random)
		addTroubledWorkload(c, "queue", random)
		c.Node("a").Spec.Unschedulable = random.IntN(4) == 0
		snapshot := c.Snapshot()
		evaluate := func(waivers ...v1.Waiver) *finding.Report {
			evaluation, _ := engine.Evaluate(engine.Inputs{Snapshot: snapshot, Waivers: waivers}, engine.Memory{}, engine.Policy{}, engine.At(minute(60)))
			return evaluation.Report
		}
		before := evaluate()
		for _, f := range before.Findings {
			for _, waiver := range []v1.Waiver{{Check: f.Check}, {Reason: f.Reason}, {Workload: f.Workload.Name, Check: f.Check, Reason: f.Reason}} {
				after := evaluate(waiver)
				expectOnlyWaived(t, before, after, waiver)
				for _, node := range before.KnownNodes {
					expectOnlyWaived(t, forNode(t, before, node), forNode(t, after, node), waiver)
				}
				for _, folded := range before.Explained()[f.Key] {
					if !waiver.Covers(folded.Key) {
						uncovered[folded.Reason]++
					}
				}
			}
		}
	}
	for _, reason := range []v1.Reason{finding.ReplicaUnavailable, finding.DrainBlocked, finding.NotJudged} {
		if uncovered[reason] == 0 {
			t.Errorf("no waiver covered what explains a %s, so the test proves little", reason)
		}
	}
}
