package rebalance

import (
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/state"
)

// runFor gives everyone a turn every ten seconds.
func (r *rig) runFor(d time.Duration) {
	for end := r.now.Add(d); r.now.Before(end); {
		r.round(10 * time.Second)
	}
}

func TestNoMoveWhileTheOperatorIsBusy(t *testing.T) {
	found := func(check, workload string) []v1.Finding {
		return []v1.Finding{{Key: v1.Key{
			Check: check, Reason: finding.ActionStuck, Workload: v1.Workload{Namespace: namespace, Kind: "StatefulSet", Name: workload},
		}}}
	}
	for _, check := range []string{finding.CheckRackSkew, finding.CheckStuckAction, finding.CheckZnode, "a-later-check"} {
		t.Run(check, func(t *testing.T) {
			r := pair(t)
			r.foreign = found(check, "db")
			r.expect("MoveRefused: the workload's operator is not at rest")
			r.foreign = found(check, "another")
			r.expect("MoveSucceeded", "data-db-1")
		})
	}
	for _, check := range []string{finding.CheckRollout, finding.CheckDrain, finding.CheckImageConfig} {
		t.Run(check, func(t *testing.T) {
			r := pair(t)
			r.foreign = found(check, "db")
			r.expect("MoveSucceeded", "data-db-1")
		})
	}
}

func TestAMoveEndsIfItsPlanChanges(t *testing.T) {
	t.Run("to delete another claim too", func(t *testing.T) {
		r := newRig(t, newSim(local, 2, "a", "a"))
		wal := r.volumes[r.claims["wal-db-1"].Volume]
		pinned := wal.Reach
		wal.Reach = cluster.Reach{}
		r.allowDrop("data-db-1")
		r.runTo(stepEvict)
		wal.Reach = pinned
		r.expect("MoveFailed: the move would now delete other claims than were planned")
	})
	t.Run("to fence other nodes", func(t *testing.T) {
		r := newRig(t, newSim(local, 1, "a", "a", "b"))
		r.allowDrop("data-db-1")
		r.runTo(stepEvict)
		r.pods["db-2"].Node = "c"
		r.expect("MoveFailed: the other replicas have moved")
	})
}

func TestASurvivorsStorageMustNotBeTerminating(t *testing.T) {
	for want, remove := range map[string]func(*rig){
		"of claim data-db-0 is being deleted": func(r *rig) { r.deleteVolume("data-db-0") },
		"claim data-db-0 has been deleted":    func(r *rig) { r.claims["data-db-0"].Deletion = &cluster.Deletion{Asked: r.now} },
	} {
		t.Run(want+", unknown to the cache", func(t *testing.T) {
			r := pair(t)
			r.runTo(stepDrop)
			remove(r)
			r.pass()
			r.expect("MoveFailed: " + want)
		})
		t.Run(want+", between two deletions", func(t *testing.T) {
			r := newRig(t, newSim(local, 2, "a", "a"))
			r.allowDrop("data-db-1", "wal-db-1")
			r.runTo(stepDrop)
			r.fail("delete claim wal")
			r.round(time.Second)
			r.fail("nothing")
			remove(r)
			r.expect("MoveFailed: "+want, "data-db-1")
		})
	}
}

func TestADropWaits(t *testing.T) {
	// The delay is longer than every deadline of the step, which must allow for it.
	const delay = 20 * time.Minute
	almostDue := func(t *testing.T, s *sim) *rig {
		r := newRig(t, s)
		r.dropDelay = delay
		r.allowDrop("data-db-1")
		r.runTo(stepWatch)
		r.runFor(delay / 2)
		r.leader = r.start()
		r.runFor(delay/2 - time.Minute)
		if m := r.journal().Current; m == nil || m.Step != stepWatch {
			r.violated("the move has not waited")
		}
		return r
	}
	t.Run("for the delay, whatever restarts", func(t *testing.T) {
		r := almostDue(t, newSim(local, 1, "a", "a"))
		r.runFor(2 * time.Minute)
		if !slices.Contains(r.writes, "delete claim data-db-1") {
			r.violated("the restart has prolonged the wait")
		}
		r.expect("MoveSucceeded", "data-db-1")
	})
	t.Run("and a new node in the zone saves the claim", func(t *testing.T) {
		r := almostDue(t, newSim(zonal, 1, "c", "c"))
		r.nodes["d"] = &cluster.Node{
			Meta: cluster.Meta{Kind: cluster.KindNode, Name: "d"}, Ready: true, Labels: map[string]string{local: "d", zonal: "west"},
		}
		r.expect("MoveSucceeded: Moved pod db-1 to node d. No claim was deleted.")
	})
}

func TestAnUnusableJournalKeepsTheFence(t *testing.T) {
	for key, value := range map[string]string{state.JournalKey: "{not json", "journal.v2": "{}"} {
		t.Run(key, func(t *testing.T) {
			r := pair(t)
			r.runTo(stepWatch)
			r.contents[key] = value
			r.settle()
			if r.fenced() == nil {
				r.violated("the fence was lifted")
			}
			clear(r.contents)
			r.round(time.Second)
			if r.fenced() != nil {
				r.violated("the fence outlives the journal")
			}
		})
	}
}

func TestAFenceIsLiftedWhileTheJournalIsOutOfReach(t *testing.T) {
	for _, request := range []string{"save", "load"} {
		for _, at := range []step{stepEvict, stepWatch, stepDrop, stepReplace, stepUnfence} {
			t.Run(request+" fails from "+string(at), func(t *testing.T) {
				r := pair(t)
				r.runTo(at)
				r.fail(request)
				r.runFor(time.Minute)
				if r.fenced() == nil && at != stepUnfence {
					r.violated("a short outage has cost the fence")
				}
				r.runFor(17 * time.Minute)
				if r.fenced() != nil {
					r.violated("the fence stays")
				}
				written := len(r.writes)
				r.fail("nothing")
				r.settle()
				deleted := slices.ContainsFunc(r.writes[written:], func(write string) bool { return strings.HasPrefix(write, string(drop)) })
				if deleted || r.fenced() != nil || r.journal().Current != nil {
					r.violated("the move did not end quietly")
				}
			})
		}
	}
}

func TestTheSystemIsAskedAgainBeforeEachStepThatCannotBeUndone(t *testing.T) {
	for want, answer := range map[string]cluster.Answer{
		"its system is degraded":    {AboveZero: []string{"the value is 3"}},
		"Prometheus did not answer": {Doubt: "Prometheus did not answer"},
	} {
		for _, next := range []step{stepEvict, stepDrop} {
			t.Run(want+" before "+string(next), func(t *testing.T) {
				r := pair(t)
				r.lag = &cluster.Answer{}
				r.runTo(next)
				r.lag = &answer
				r.expect("MoveFailed: " + want)
				evicted := slices.ContainsFunc(r.writes, func(write string) bool { return strings.HasPrefix(write, string(evict)) })
				if evicted != (next == stepDrop) {
					t.Errorf("the writes are %q", r.writes)
				}
			})
		}
	}
}
