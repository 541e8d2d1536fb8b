package engine_test

import (
	"strings"
	"testing"

	v1 "github.com/holdpoint/holdpoint/api/v1"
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
		waivers         []v1.Waiver
		want            v1.Verdict
	}{
		"of the cluster": {want: v1.Unknown},
		"of the cluster, with a namespace waived": {waivers: []v1.Waiver{{Namespace: "data"}}, want: v1.Unknown},
		"of the cluster, with a check waived":     {waivers: []v1.Waiver{{Check: finding.CheckDrain}}, want: v1.Unknown},
		"of the cluster, with everything waived":  {waivers: []v1.Waiver{{}}, want: v1.Safe},
		"of a namespace":                          {namespace: "shop", want: v1.Unknown},
		"of a namespace outside the gate":         {namespace: "shop", gate: "data", want: v1.Safe},
		"of a namespace that is waived":           {namespace: "shop", waivers: []v1.Waiver{{Namespace: "shop"}}, want: v1.Safe},
		"of a namespace with one workload waived": {namespace: "shop", waivers: []v1.Waiver{{Namespace: "shop", Workload: "db"}}, want: v1.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatcher(t)
			w.StatefulSet("db", fixture.LocalVolumes, "a", "b")
			w.policy.Gating, w.inputs.Waivers = gateOn(t, tc.gate), tc.waivers
			w.inputs.BlindSpots = []v1.BlindSpot{{Namespace: tc.namespace, Message: "something cannot be read"}}
			if got := forNode(t, w.verdict(60, tc.want), "c").Verdict; got != tc.want {
				t.Errorf("the answer for a node is %s, want %s", got, tc.want)
			}
		})
	}
}

func TestAGateThatHoldsNoPod(t *testing.T) {
	for globs, tc := range map[string]struct {
		want      v1.Verdict
		unmatched []string
	}{
		"da*":            {v1.Safe, nil},
		"dta-*":          {v1.Unknown, []string{"dta-*"}},
		"*,!data":        {v1.Unknown, nil},
		"data,shop,!dev": {v1.Safe, []string{"shop", "dev"}},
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
