package guard

import (
	"testing"

	"github.com/holdpoint/holdpoint/internal/finding"
)

func TestADegradedSystemSparesNoMember(t *testing.T) {
	for _, tc := range []struct {
		name     string
		severity finding.Severity
		waivers  []finding.Waiver
		holds    bool
	}{
		{"a blocker", finding.Blocker, nil, true},
		{"a warning", finding.Warning, nil, false},
		{"waived", finding.Blocker, []finding.Waiver{{Reason: finding.SystemDegraded}}, false},
		{"waived for the gate only", finding.Blocker, []finding.Waiver{{Reason: finding.SystemDegraded, GateOnly: true}}, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := newRig(t, "minority", "abc")
			r.waivers = tc.waivers
			r.evaluate()
			r.cache.Report.Findings = append(r.cache.Report.Findings, finding.Finding{
				Key:      finding.Key{Check: finding.CheckHealth, Reason: finding.SystemDegraded, Workload: r.cache.Workloads.All[0].Address},
				Severity: tc.severity, State: finding.Pending, Nodes: []string{"a", "b", "c"}, Message: "A shard has one copy.",
			})
			if !tc.holds {
				r.allows("x-0")
				return
			}
			r.refuses("x-0", "its system is degraded: A shard has one copy")
			r.down("x-0")
			r.allows("x-0")
		})
	}
}
