package finding_test

import (
	"slices"
	"testing"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// forNode is how these tests ask whether a node may be drained.
func forNode(t *testing.T, report *finding.Report, node string) *finding.Report {
	t.Helper()
	answer, err := report.ForNode(node)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

// decided completes a Report about nodes a and b.
func decided(report finding.Report) *finding.Report {
	report.Totals, report.KnownNodes = v1.Totals{Pods: 2, Nodes: 2}, []string{"a", "b"}
	report.ApplyWaivers()
	report.Decide()
	return &report
}

// about makes a finding that bears on some nodes.
func about(reason v1.Reason, state v1.State, nodes ...string) v1.Finding {
	return v1.Finding{
		Key:      v1.Key{Check: finding.CheckRollout, Reason: reason, Workload: v1.Workload{Namespace: "data", Name: "db"}},
		Severity: finding.SeverityOf(reason), State: state, Gating: true, Nodes: nodes,
	}
}

func TestTheVerdictAndTheAnswerForEachNode(t *testing.T) {
	const blocked, unknown, settling, safe = v1.Blocked, v1.Unknown, v1.Settling, v1.Safe
	type R = finding.Report
	one := func(f v1.Finding) []v1.Finding { return []v1.Finding{f} }
	failed := func() []v1.CheckStatus {
		return []v1.CheckStatus{{Name: finding.CheckDrain, Status: v1.Failed}}
	}
	for name, tc := range map[string]struct {
		report        R
		cluster, a, b v1.Verdict
	}{
		"nothing":                        {R{}, safe, safe, safe},
		"a failed check":                 {R{Report: v1.Report{Checks: failed()}}, unknown, unknown, unknown},
		"a failed check that is waived":  {R{Report: v1.Report{Checks: failed(), Waivers: []v1.Waiver{{}}}}, safe, safe, safe},
		"the same, for the gate only":    {R{Report: v1.Report{Checks: failed(), Waivers: []v1.Waiver{{GateOnly: true}}}}, safe, unknown, unknown},
		"a move under way":               {R{Report: v1.Report{Moves: []v1.Move{{Pod: "db-0"}}}}, blocked, blocked, blocked},
		"a pending blocker":              {R{Report: v1.Report{Findings: one(about(finding.RolloutStuck, v1.Pending, "a"))}}, settling, blocked, safe},
		"not judged, on one node":        {R{Report: v1.Report{Findings: one(about(finding.NotJudged, v1.Firing, "a"))}}, unknown, unknown, safe},
		"not judged, on no known node":   {R{Report: v1.Report{Findings: one(about(finding.NotJudged, v1.Firing))}}, unknown, unknown, unknown},
		"not judged, and still in grace": {R{Report: v1.Report{Findings: one(about(finding.NotJudged, v1.Pending, "a"))}}, settling, unknown, safe},
		"a blocker waived for the gate only": {R{Report: v1.Report{
			Findings: one(about(finding.RolloutStuck, v1.Firing, "a")), Waivers: []v1.Waiver{{GateOnly: true}},
		}}, safe, blocked, safe},
		"a blocker waived both ways": {R{Report: v1.Report{
			Findings: one(about(finding.RolloutStuck, v1.Firing, "a")), Waivers: []v1.Waiver{{GateOnly: true}, {Workload: "db"}},
		}}, safe, safe, safe},
	} {
		t.Run(name, func(t *testing.T) {
			report := decided(tc.report)
			answers := []*finding.Report{forNode(t, report, "a"), forNode(t, report, "b"), report}
			for i, want := range []v1.Verdict{tc.a, tc.b, tc.cluster} {
				got := answers[i]
				if got.Verdict != want || got.Upgradeable() != (want == safe || want == settling) {
					t.Errorf("for node %q: %s, upgradeable %t; want %s", got.Node, got.Verdict, got.Upgradeable(), want)
				}
			}
		})
	}
}

func TestWhatExplainsAReplicaThatIsDown(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(cause, effect *v1.Finding)
		// alsoDown is a second replica that only the effect is about.
		alsoDown []string
		folded   bool
	}{
		"a cause that is as alarming": {change: func(_, _ *v1.Finding) {}, folded: true},
		"both are waived":             {change: func(cause, effect *v1.Finding) { cause.State, effect.State = v1.Waived, v1.Waived }, folded: true},
		"both are pending":            {change: func(cause, effect *v1.Finding) { cause.State, effect.State = v1.Pending, v1.Pending }, folded: true},
		"not a waived cause":          {change: func(cause, _ *v1.Finding) { cause.State = v1.Waived }},
		"not a warning":               {change: func(cause, _ *v1.Finding) { cause.Severity = v1.Warning }},
		"not a pending cause":         {change: func(cause, _ *v1.Finding) { cause.State = v1.Pending }},
		"not a stale cause":           {change: func(cause, _ *v1.Finding) { cause.Stale = true }},
		"not a deliberate hold": {change: func(cause, effect *v1.Finding) {
			cause.State, cause.Hold, effect.State = v1.Held, v1.HeldOnPurpose, v1.Pending
		}},
		"not another workload's":            {change: func(cause, _ *v1.Finding) { cause.Workload.Name = "other" }},
		"not one of two replicas":           {change: func(_, _ *v1.Finding) {}, alsoDown: []string{"db-1"}},
		"not one that bears on fewer nodes": {change: func(cause, _ *v1.Finding) { cause.Nodes = []string{"a"} }},
	} {
		t.Run(name, func(t *testing.T) {
			cause, effect := about(finding.RolloutStuck, v1.Firing, "a", "b"), about(finding.ReplicaUnavailable, v1.Firing, "b")
			instances := finding.Instances{
				cause.Key:  {{Severity: cause.Severity, Nodes: cause.Nodes, Replicas: []string{"db-0"}}},
				effect.Key: {{Severity: effect.Severity, Nodes: effect.Nodes, Replicas: append([]string{"db-0"}, tc.alsoDown...)}},
			}
			before := cause.Key
			tc.change(&cause, &effect)
			instances[cause.Key] = instances[before]
			report := decided(finding.Report{Report: v1.Report{Findings: []v1.Finding{effect, cause}}, Instances: instances})
			shown := slices.ContainsFunc(report.Unexplained(), func(f *v1.Finding) bool { return f.Key == effect.Key })
			if shown == tc.folded || len(report.Findings) != 2 || (len(report.Explained()[cause.Key]) == 1) != tc.folded {
				t.Errorf("want folded to be %t, and both findings kept: %+v", tc.folded, report.Findings)
			}
		})
	}
}
