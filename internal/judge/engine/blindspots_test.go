package engine_test

import (
	"strings"
	"testing"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

func gateOn(t *testing.T, globs string) engine.NamespaceFilter {
	t.Helper()
	filter, err := engine.ParseNamespaceFilter(globs)
	if err != nil {
		t.Fatal(err)
	}
	return filter
}

// forNode is how these tests ask whether a node may be drained.
func forNode(t *testing.T, report *finding.Report, node string) *finding.Report {
	t.Helper()
	answer, err := report.ForNode(node)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestABlindSpotMakesTheVerdictUnknown(t *testing.T) {
	for name, tc := range map[string]struct {
		namespace, gate string
		waivers         []finding.Waiver
		want            finding.Verdict
	}{
		"of the cluster": {want: finding.Unknown},
		"of the cluster, with a namespace waived": {waivers: []finding.Waiver{{Namespace: "data"}}, want: finding.Unknown},
		"of the cluster, with a check waived":     {waivers: []finding.Waiver{{Check: finding.CheckDrain}}, want: finding.Unknown},
		"of the cluster, with everything waived":  {waivers: []finding.Waiver{{}}, want: finding.Safe},
		"of a namespace":                          {namespace: "shop", want: finding.Unknown},
		"of a namespace outside the gate":         {namespace: "shop", gate: "data", want: finding.Safe},
		"of a namespace that is waived":           {namespace: "shop", waivers: []finding.Waiver{{Namespace: "shop"}}, want: finding.Safe},
		"of a namespace with one workload waived": {namespace: "shop", waivers: []finding.Waiver{{Namespace: "shop", Workload: "db"}}, want: finding.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatcher(t)
			w.StatefulSet("db", fixture.LocalVolumes, "a", "b")
			w.policy.Gating, w.inputs.Waivers = gateOn(t, tc.gate), tc.waivers
			w.inputs.BlindSpots = []finding.BlindSpot{{Namespace: tc.namespace, Message: "something cannot be read"}}
			if got := forNode(t, w.verdict(60, tc.want), "c").Verdict; got != tc.want {
				t.Errorf("the answer for a node is %s, want %s", got, tc.want)
			}
		})
	}
}

func TestAGateThatHoldsNoPod(t *testing.T) {
	for globs, tc := range map[string]struct {
		want      finding.Verdict
		unmatched []string
	}{
		"da*":            {finding.Safe, nil},
		"dta-*":          {finding.Unknown, []string{"dta-*"}},
		"*,!data":        {finding.Unknown, nil},
		"data,shop,!dev": {finding.Safe, []string{"shop", "dev"}},
	} {
		t.Run(globs, func(t *testing.T) {
			w := newWatcher(t)
			w.StatefulSet("db", fixture.LocalVolumes, "a", "b")
			w.policy.Gating = gateOn(t, globs)
			notices := w.verdict(60, tc.want).Notices
			if len(notices) != len(tc.unmatched) {
				t.Fatalf("notices %q, want one for each of %q", notices, tc.unmatched)
			}
			for i, glob := range tc.unmatched {
				if !strings.Contains(notices[i], `"`+glob+`"`) {
					t.Errorf("notice %q does not name %s", notices[i], glob)
				}
			}
		})
	}
}
