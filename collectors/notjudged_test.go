package collectors_test

import (
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
)

func TestAPodThatWasNotReadMayBeOnAnyNode(t *testing.T) {
	c := newDrainCluster("a", "b", "c")
	c.StatefulSet("db", fixture.NetworkVolumes, "a", "b")
	unread := c.Snapshot().Pods()[1].Meta
	c.Remove(c.Pod(unread.Name))
	c.Records = append(c.Records, &cluster.Malformed{Meta: unread, Problem: "spec is not an object"})
	// Every check that misses the pod says so, and one waiver leaves the others.
	c.policy.Waivers = []v1.Waiver{{Check: finding.CheckSpread}}
	report := c.evaluate(time.Hour)
	for _, node := range report.KnownNodes {
		if got := forNode(t, report, node); got.Verdict != v1.Unknown {
			t.Errorf("node %s is %s: %s", node, got.Verdict, got.Summary)
		}
	}
}
