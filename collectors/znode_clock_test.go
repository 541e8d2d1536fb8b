package collectors_test

import (
	"testing"
	"time"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

func TestAMendedRuleDoesNotLendItsClockToTheNext(t *testing.T) {
	s := newZKScene()
	s.znodes(pravega.ZnodesAbsent)
	if got := zkSummary(s.evaluate()); got != "flag_true_znode_missing" {
		t.Fatalf("got %q, want it firing", got)
	}
	s.now = s.now.Add(time.Minute)
	s.heal()
	s.said.Znodes.Data = "CLUSTER_SIZE=5"
	if f := zkFindings(s.evaluate()); len(f) != 1 || f[0].State != finding.Pending || !f[0].Since.Equal(s.now) {
		t.Errorf("want a finding that is pending from now: %+v", f)
	}
}
