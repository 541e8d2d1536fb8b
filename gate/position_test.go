package gate

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/input/state"
)

func TestThePrintedWaiverOpensTheGateAndFreesNoNode(t *testing.T) {
	crowd := func(count int) func(*site) {
		return func(s *site) {
			for i := range count {
				s.StatefulSet(fmt.Sprint("db", i), fixture.LocalVolumes, "a", "a")
			}
		}
	}
	for name, tc := range map[string]struct {
		build  func(*site)
		reason string
		says   string
	}{
		"one cause":            {crowd(1), "WorkloadSinglePointOfFailure", "waive data/db0 --reason WorkloadSinglePointOfFailure"},
		"more causes than fit": {crowd(30), "WorkloadSinglePointOfFailure", "waive data --reason WorkloadSinglePointOfFailure"},
		"a cause that explains others": {func(s *site) {
			s.statefulSet(fixture.LocalVolumes, "a", "b", "c")
			s.budget(1)
			fixture.Terminate(s.pods[0], fixture.At(0), time.Minute)
		}, "TerminationStuck", "waive data/db --reason TerminationStuck"},
		"a failed check": {func(s *site) {
			s.options.FailClosed = true
			s.Origin.Coverage[cluster.KindBudget] = cluster.KindCoverage{Availability: cluster.Forbidden}
		}, reasonUnknown, "waive --all"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			tc.build(s)
			gate := s.expectFor(1, v1.GateClosed)
			if gate.Reason != tc.reason || !strings.Contains(gate.Message, tc.says) {
				t.Errorf("got %+v, want %s and %q", gate, tc.reason, tc.says)
			}
			refused := s.refusedNodes()
			s.paste(gate.Message)
			s.expectFor(60, v1.GateOpen)
			if len(refused) == 0 || !slices.Equal(refused, s.refusedNodes()) {
				t.Errorf("%v were refused, and now %v are", refused, s.refusedNodes())
			}
		})
	}
}

func TestThePrintedWaiverDoesNotCoverTheNextFault(t *testing.T) {
	s := newSite(t)
	s.statefulSet(fixture.LocalVolumes, "a", "a")
	s.paste(s.expectFor(1, v1.GateClosed).Message)
	fixture.SetReady(s.pods[1], false, s.now)
	if message := s.expectFor(10, v1.GateOpen).Message; strings.Contains(message, "nothing") || !strings.Contains(message, "settling") {
		t.Errorf("under %s the message is %q", s.report.Verdict, message)
	}
	if gate := s.expectFor(1, v1.GateClosed); gate.Reason != string(finding.ReplicaUnavailable) {
		t.Errorf("got %+v", gate)
	}
}

func TestAHugeNameLeavesTheStateWritable(t *testing.T) {
	s := newSite(t)
	huge := strings.Repeat("<", 400_000)
	for _, name := range []string{"db-0", "db-1"} {
		s.OwnedPod(name, fixture.Owner("example.com/v1", huge, huge), fixture.LocalVolumes, "a")
	}
	gate := s.expectFor(1, v1.GateClosed)
	stored, err := json.Marshal(s.latch)
	if err != nil || len(stored) > 1000 {
		t.Errorf("the latch takes %d bytes: %v", len(stored), err)
	}
	clocks, err := state.EncodeClocks(s.memory.Clocks())
	if err != nil || len(clocks) > 1000 || !strings.Contains(clocks, `"fired":true`) {
		t.Errorf("the clocks take %d bytes, and should hold one that has fired: %v", len(clocks), err)
	}

	// The shortened cause is still known for what it is.
	s.restart(true)
	s.Remove(s.Node("b"))
	s.Remove(s.spare)
	s.expectFor(5, v1.GateClosed)
	s.paste(gate.Message)
	s.expectFor(1, v1.GateOpen)
}

func TestACauseStaysWhileItsNamespaceIsUnread(t *testing.T) {
	closed := latch{}.next(reportOf(found("db", finding.RolloutStuck, v1.Firing)), clearAfter, minute(0))
	for namespace, want := range map[string]bool{"data": true, "other": false} {
		report := reportOf(func(r *finding.Report) { r.BlindSpots = []v1.BlindSpot{{Namespace: namespace}} })
		if got := closed.next(report, 0, minute(1)).Closed; got != want {
			t.Errorf("with %s unread, closed is %t", namespace, got)
		}
	}
}
