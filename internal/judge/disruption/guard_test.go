package disruption_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
)

// Under a guard that enforces, two of three voters may leave their node in turn,
// and need no PodDisruptionBudget.
func TestWhenTheChecksCountOnTheGuard(t *testing.T) {
	namespace := func(s *scene) *corev1.Namespace { return fixture.Get[*corev1.Namespace](s.Cluster, fixture.Namespace) }
	label := func(mode string) func(*scene) {
		return func(s *scene) {
			fixture.Get[*admissionv1.ValidatingWebhookConfiguration](s.Cluster, "guard").Labels[cluster.GuardLabel] = mode
		}
	}
	waive := func(gateOnly bool) func(*scene) {
		return func(s *scene) {
			s.policy.Waivers = []v1.Waiver{{Reason: finding.ReplicaUnavailable, GateOnly: gateOnly}}
		}
	}
	for _, tc := range []struct {
		name    string
		change  func(*scene)
		guarded bool
	}{
		{"it enforces", func(*scene) {}, true},
		{"the group needs time to settle", func(s *scene) { s.sets[0].Annotations[cluster.SettleAnnotation] = "1m" }, true},
		{"a waiver is for the gate only", waive(true), true},
		{"a waiver opens it", waive(false), false},
		{"it audits", label("audit"), false},
		{"the webhook is another's", label(""), false},
		{"the namespace has not opted in", func(s *scene) { namespace(s).Labels = nil }, false},
		{"the input lacks the namespace", func(s *scene) { s.Remove(namespace(s)) }, false},
		{"its pods are down", func(s *scene) { s.down("holdpoint") }, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := newScene("minority", "aab", fixture.NetworkVolumes)
			s.Guard("f")
			tc.change(s)
			report := s.report()
			if allowed := answer(t, report, "a").Verdict == v1.Safe; allowed != tc.guarded {
				t.Errorf("node a is allowed: %t", allowed)
			}
			if missing := findingOf(report, finding.BudgetMissing); (missing == nil) != tc.guarded {
				t.Errorf("BudgetMissing: %v", missing)
			}
		})
	}
}

func findingOf(report *finding.Report, reason v1.Reason) *v1.Finding {
	if i := slices.IndexFunc(report.Findings, func(f v1.Finding) bool { return f.Reason == reason }); i >= 0 {
		return &report.Findings[i]
	}
	return nil
}

func TestTheHangsThatTheGuardAdds(t *testing.T) {
	for _, tc := range []struct {
		name, tolerates, layout string
		storage                 fixture.Storage
		change                  func(*scene)
		hangs                   string
	}{
		{"two that can move", "minority", "aab", fixture.NetworkVolumes, nil, ""},
		{"one that cannot", "minority", "abc", fixture.LocalVolumes, nil, ""},
		{"two that cannot", "minority", "aab", fixture.LocalVolumes, nil, "a"},
		{"two that the group could spare", "minority", "aabcd", fixture.LocalVolumes, nil, "a"},
		{"two that may go together", "2", "aabcd", fixture.LocalVolumes, nil, ""},
		{"three where two may", "2", "aaabc", fixture.LocalVolumes, nil, "a"},
		{"a whole domain", "one-domain", "aa bc de", fixture.LocalVolumes, nil, ""},
		{"two domains", "one-domain", "aa ab cd", fixture.LocalVolumes, nil, "a"},
		{"a drain that has begun", "minority", "aab", fixture.LocalVolumes, func(s *scene) {
			s.cordon("a", time.Minute)
			fixture.Unschedule(s.Pod("x-0"), fixture.At(now-time.Minute))
		}, "a"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := newScene(tc.tolerates, tc.layout, tc.storage)
			if tc.change != nil {
				tc.change(s)
			}
			if hanging := fixture.HangingNodes(s.report().Findings); hanging != nil {
				t.Fatalf("without the guard %v would hang", hanging)
			}
			s.Guard("f")
			report := s.report()
			if hanging := strings.Join(fixture.HangingNodes(report.Findings), ""); hanging != tc.hangs {
				t.Fatalf("%q would hang, want %q", hanging, tc.hangs)
			}
			if tc.hangs == "" {
				return
			}
			f := findingOf(report, finding.DrainBlocked)
			if !strings.Contains(f.Message, "guard waits for it") || !strings.Contains(string(f.Remedy), "holdpoint waive data/") {
				t.Errorf("the finding should name the guard and the waiver: %s\n%s", f.Message, f.Remedy)
			}
			if answer(t, report, tc.hangs).Verdict != v1.Blocked {
				t.Error("the node is not refused")
			}
		})
	}
}

func TestAPlanAppliesTheGuardsRule(t *testing.T) {
	costs := func(s *scene) (outages int, hangs []string) {
		plan, err := s.report().Plan(t.Context(), v1.PlanOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for _, wave := range plan.Waves {
			for _, effect := range wave.Effects {
				if effect.Effect == v1.EffectOutage {
					outages++
				}
			}
			for _, hang := range wave.Hangs {
				hangs = append(hangs, hang.Message)
			}
		}
		return outages, hangs
	}
	free, pinned := newScene("minority", "aab", fixture.NetworkVolumes), newScene("minority", "aab", fixture.LocalVolumes)
	for _, s := range []*scene{free, pinned} {
		if outages, hangs := costs(s); outages == 0 || hangs != nil {
			t.Errorf("without the guard there are %d outages, and hangs: %v", outages, hangs)
		}
		s.Guard("f")
	}
	if outages, hangs := costs(free); outages != 0 || hangs != nil {
		t.Errorf("members that can move have %d outages, and hangs: %v", outages, hangs)
	}
	if outages, hangs := costs(pinned); outages != 0 || len(hangs) != 1 || !strings.Contains(hangs[0], "guard waits for it") {
		t.Errorf("members that cannot move have %d outages, and hangs: %v", outages, hangs)
	}
}

func TestUnderTheGuardAPodThatCanMoveGoesFirst(t *testing.T) {
	s := newScene("minority", "a ab", fixture.NetworkVolumes)
	s.EachPodSpec(s.sets[0], func(spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{corev1.LabelHostname: "a"} })
	s.Guard("f")
	if report := s.report(); report.Verdict != v1.Safe {
		t.Errorf("the pinned pod can wait for its turn: %s", report.Summary)
	}
	s.EachPodSpec(s.sets[1], func(spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{corev1.LabelHostname: spec.NodeName} })
	if f := findingOf(s.report(), finding.MajorityOnOneNode); f == nil || f.Severity != v1.Blocker {
		t.Errorf("two pinned pods are not made safe by the guard: %+v", f)
	}
}
