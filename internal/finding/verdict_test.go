package finding_test

import (
	"slices"
	"testing"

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
	report.Totals, report.KnownNodes = finding.Totals{Pods: 2, Nodes: 2}, []string{"a", "b"}
	report.ApplyWaivers()
	report.Decide()
	return &report
}

// about makes a finding that replica db-0 is down, which bears on some nodes.
func about(reason finding.Reason, state finding.State, nodes ...string) finding.Finding {
	return finding.Finding{
		Key:      finding.Key{Check: finding.CheckRollout, Reason: reason, Workload: finding.Workload{Namespace: "data", Name: "db"}},
		Severity: reason.Severity(), State: state, Gating: true, Nodes: nodes,
		Instances: []finding.Instance{{Severity: reason.Severity(), Nodes: nodes, Replicas: []string{"db-0"}}},
	}
}

func TestTheVerdictAndTheAnswerForEachNode(t *testing.T) {
	const blocked, unknown, settling, safe = finding.Blocked, finding.Unknown, finding.Settling, finding.Safe
	type R = finding.Report
	one := func(f finding.Finding) []finding.Finding { return []finding.Finding{f} }
	failed := func() []finding.CheckStatus {
		return []finding.CheckStatus{{Name: finding.CheckDrain, Status: finding.Failed}}
	}
	for name, tc := range map[string]struct {
		report        R
		cluster, a, b finding.Verdict
	}{
		"nothing":                        {R{}, safe, safe, safe},
		"a failed check":                 {R{Checks: failed()}, unknown, unknown, unknown},
		"a failed check that is waived":  {R{Checks: failed(), Waivers: []finding.Waiver{{}}}, safe, safe, safe},
		"the same, for the gate only":    {R{Checks: failed(), Waivers: []finding.Waiver{{GateOnly: true}}}, safe, unknown, unknown},
		"a move under way":               {R{Moves: []finding.Move{{Pod: "db-0"}}}, blocked, blocked, blocked},
		"a pending blocker":              {R{Findings: one(about(finding.RolloutStuck, finding.Pending, "a"))}, settling, blocked, safe},
		"not judged, on one node":        {R{Findings: one(about(finding.NotJudged, finding.Firing, "a"))}, unknown, unknown, safe},
		"not judged, on no known node":   {R{Findings: one(about(finding.NotJudged, finding.Firing))}, unknown, unknown, unknown},
		"not judged, and still in grace": {R{Findings: one(about(finding.NotJudged, finding.Pending, "a"))}, settling, unknown, safe},
		"a blocker waived for the gate only": {R{
			Findings: one(about(finding.RolloutStuck, finding.Firing, "a")), Waivers: []finding.Waiver{{GateOnly: true}},
		}, safe, blocked, safe},
		"a blocker waived both ways": {R{
			Findings: one(about(finding.RolloutStuck, finding.Firing, "a")), Waivers: []finding.Waiver{{GateOnly: true}, {Workload: "db"}},
		}, safe, safe, safe},
	} {
		t.Run(name, func(t *testing.T) {
			report := decided(tc.report)
			answers := []*finding.Report{forNode(t, report, "a"), forNode(t, report, "b"), report}
			for i, want := range []finding.Verdict{tc.a, tc.b, tc.cluster} {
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
		change func(cause, effect *finding.Finding)
		folded bool
	}{
		"a cause that is as alarming": {func(_, _ *finding.Finding) {}, true},
		"both are waived":             {func(cause, effect *finding.Finding) { cause.State, effect.State = finding.Waived, finding.Waived }, true},
		"both are pending":            {func(cause, effect *finding.Finding) { cause.State, effect.State = finding.Pending, finding.Pending }, true},
		"not a waived cause":          {func(cause, _ *finding.Finding) { cause.State = finding.Waived }, false},
		"not a warning":               {func(cause, _ *finding.Finding) { cause.Severity = finding.Warning }, false},
		"not a pending cause":         {func(cause, _ *finding.Finding) { cause.State = finding.Pending }, false},
		"not a stale cause":           {func(cause, _ *finding.Finding) { cause.Stale = true }, false},
		"not a deliberate hold": {func(cause, effect *finding.Finding) {
			cause.State, cause.Hold, effect.State = finding.Held, finding.HeldOnPurpose, finding.Pending
		}, false},
		"not another workload's": {func(cause, _ *finding.Finding) { cause.Workload.Name = "other" }, false},
		"not one of two replicas": {func(_, effect *finding.Finding) {
			effect.Instances[0].Replicas = []string{"db-0", "db-1"}
		}, false},
		"not one that bears on fewer nodes": {func(cause, _ *finding.Finding) { cause.Nodes = []string{"a"} }, false},
	} {
		t.Run(name, func(t *testing.T) {
			cause, effect := about(finding.RolloutStuck, finding.Firing, "a", "b"), about(finding.ReplicaUnavailable, finding.Firing, "b")
			tc.change(&cause, &effect)
			report := decided(finding.Report{Findings: []finding.Finding{effect, cause}})
			shown := slices.ContainsFunc(report.Unexplained(), func(f *finding.Finding) bool { return f.Key == effect.Key })
			if shown == tc.folded || len(report.Findings) != 2 || (len(report.Explained()[cause.Key]) == 1) != tc.folded {
				t.Errorf("want folded to be %t, and both findings kept: %+v", tc.folded, report.Findings)
			}
		})
	}
}
