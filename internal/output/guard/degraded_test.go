package guard

import (
	"testing"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

func TestADegradedSystemSparesNoMember(t *testing.T) {
	for _, tc := range []struct {
		name     string
		severity v1.Severity
		waivers  []v1.Waiver
		holds    bool
	}{
		{"a blocker", v1.Blocker, nil, true},
		{"a warning", v1.Warning, nil, false},
		{"waived", v1.Blocker, []v1.Waiver{{Reason: finding.SystemDegraded}}, false},
		{"waived for the gate only", v1.Blocker, []v1.Waiver{{Reason: finding.SystemDegraded, GateOnly: true}}, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := newRig(t, "minority", "abc")
			r.waivers = tc.waivers
			r.evaluate()
			r.cache.Report.Findings = append(r.cache.Report.Findings, v1.Finding{
				Key:      v1.Key{Check: finding.CheckHealth, Reason: finding.SystemDegraded, Workload: r.cache.Workloads.All[0].Address},
				Severity: tc.severity, State: v1.Pending, Nodes: []string{"a", "b", "c"}, Message: "A shard has one copy.",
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
