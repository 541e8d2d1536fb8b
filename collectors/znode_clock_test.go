package collectors_test

import (
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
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
	if f := zkFindings(s.evaluate()); len(f) != 1 || f[0].State != v1.Pending || !f[0].Since.Equal(s.now) {
		t.Errorf("want a finding that is pending from now: %+v", f)
	}
}
