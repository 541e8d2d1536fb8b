package rebalance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/state"
)

const local, zonal = corev1.LabelHostname, corev1.LabelTopologyZone

// pair is two replicas on node a, with consent to drop the newer one's claim.
func pair(t *testing.T) *rig {
	r := newRig(t, newSim(local, 1, "a", "a"))
	r.allowDrop("data-db-1")
	return r
}

// expect settles the rig, and checks what was deleted and the last Event.
func (r *rig) expect(event string, deleted ...string) {
	r.t.Helper()
	r.settle()
	var have []string
	for _, write := range r.writes {
		if name, ok := strings.CutPrefix(write, string(drop)+" "); ok {
			have = append(have, name)
		}
	}
	reason, words, _ := strings.Cut(event, ": ")
	last := ""
	if len(r.events) > 0 {
		last = r.events[len(r.events)-1]
	}
	switch {
	case !slices.Equal(have, deleted):
		r.violated("deleted %v, want %v", have, deleted)
	case !strings.HasPrefix(last, reason) || !strings.Contains(last, words):
		r.violated("want a last Event like %q", event)
	case r.fenced() != nil || r.journal().Current != nil:
		r.violated("a fence or a move is left")
	case reason != eventRefused && slices.ContainsFunc(r.claimNames(), func(c string) bool { return r.claims[c].Consent != cluster.Consent{} }):
		r.violated("consent is left")
	}
}

func (r *rig) fail(prefix string) {
	r.before = func(_ *process, request string) error {
		if strings.HasPrefix(request, prefix) {
			return errors.New("denied")
		}
		return nil
	}
}

func TestAMove(t *testing.T) {
	r := pair(t)
	r.expect("MoveSucceeded: Moved pod db-1 to node b. Deleted: data-db-1.", "data-db-1")
	want := []string{"remove the consent from claim data-db-1", "fence node a", "evict pod db-1", "delete claim data-db-1"}
	if diff := cmp.Diff(want, r.writes[:len(want)]); diff != "" || r.writes[len(r.writes)-1] != "lift the fence from node a" {
		r.violated("writes differ: %s", diff)
	}
	for i, s := range steps() {
		if !strings.HasPrefix(r.events[i], s.event()+": ") {
			r.violated("step %s has no Event", s)
		}
	}
}

// Each number stands for one fault of the rebalancer in OpenShift's
// cluster-monitoring-operator. Fault 10, undoing somebody else's cordon, needs
// an API server, and is in test/e2e.
func TestFaultsOfTheOriginal(t *testing.T) {
	for name, test := range map[string]func(t *testing.T){
		"1 with four claims annotated the oldest replica keeps both": func(t *testing.T) {
			r := newRig(t, newSim(local, 2, "a", "a"))
			r.allowDrop(r.claimNames()...)
			r.expect("MoveSucceeded: db-1", "data-db-1", "wal-db-1")
		},
		"1 annotations that arrive oldest first do not cost the oldest": func(t *testing.T) {
			r := newRig(t, newSim(local, 1, "a", "a"))
			r.allowDrop("data-db-0")
			r.round(time.Second)
			r.round(time.Second)
			r.allowDrop("data-db-1")
			r.expect("MoveSucceeded: db-1", "data-db-1")
		},
		"1 a refusal of the newest does not pass to the oldest": func(t *testing.T) {
			r := newRig(t, newSim(local, 2, "a", "a"))
			r.allowDrop("data-db-0", "wal-db-0", "data-db-1")
			r.expect("MoveRefused: claim wal-db-1 cannot follow")
		},
		"2 the survivor is not next after a failure, even with fresh consent": func(t *testing.T) {
			r := pair(t)
			r.allowDrop("data-db-0")
			r.runTo(stepReplace)
			r.refusal = "Insufficient memory"
			r.expect("MoveFailed: Deleted: data-db-1", "data-db-1")
			r.refusal = ""
			r.allowDrop("data-db-0")
			r.expect("MoveRefused: data-db-1 was recreated by a move that failed", "data-db-1")
			r.allowDrop("data-db-1")
			r.expect("MoveSucceeded: db-1", "data-db-1", "data-db-1")
			if emptied := r.journal().Emptied; len(emptied) > 0 {
				t.Errorf("%v is still in doubt after a move that succeeded", emptied)
			}
		},
		"3 a replica is not half wiped": func(t *testing.T) {
			r := newRig(t, newSim(local, 2, "a", "a"))
			r.allowDrop("wal-db-1")
			r.expect("MoveRefused: claim data-db-1 cannot follow")
		},
		"4 a peer that fails after the eviction saves the claim": func(t *testing.T) {
			r := pair(t)
			r.runTo(stepDrop)
			r.crashing["db-0"] = true
			r.expect("MoveFailed: replica db-0 is not Ready. No claim was deleted.")
		},
		"4 a refused eviction dooms nothing": func(t *testing.T) {
			r := pair(t)
			r.fail("evict")
			r.expect("MoveFailed: step evict waited 2m0s for the API server to evict pod db-1")
		},
		"5 a zonal volume follows, though its drop is allowed": func(t *testing.T) {
			r := newRig(t, newSim(zonal, 1, "a", "a"))
			r.allowDrop("data-db-1")
			r.expect("MoveSucceeded: Moved pod db-1 to node b. No claim was deleted.")
		},
		"5 a target that closes saves the claim": func(t *testing.T) {
			r := pair(t)
			r.runTo(stepDrop)
			r.nodes["b"].Cordoned, r.nodes["c"].Cordoned = true, true
			r.expect("MoveFailed: no node can take it")
		},
		"6 the fence stays until the pod has a node": func(t *testing.T) {
			r := pair(t)
			r.before = func(_ *process, request string) error {
				if strings.HasPrefix(request, string(unfence)) && r.pods["db-1"].Node != "b" {
					r.violated("lifted too soon")
				}
				return nil
			}
			r.expect("MoveSucceeded", "data-db-1")
		},
		"7 a volume pinned by node affinity alone is seen to be": func(t *testing.T) {
			r := newRig(t, newSim(zonal, 1, "c", "c"))
			r.allowDrop("data-db-1")
			r.expect("MoveSucceeded: to node a", "data-db-1")
		},
		"8 a pod whose claim is not recreated is evicted again": func(t *testing.T) {
			r := pair(t)
			r.forgetful = true
			r.expect("MoveSucceeded", "data-db-1")
		},
		"9 a fence without a move is lifted from any node": func(t *testing.T) {
			r := newRig(t, newSim(local, 1, "a", "b"))
			r.nodes["c"].Fenced = true
			r.expect("")
		},
		"11 a cordon on the node that is left stays": func(t *testing.T) {
			r := pair(t)
			r.nodes["a"].Cordoned = true
			if r.expect("MoveSucceeded", "data-db-1"); slices.Index(r.writes, "fence node a") < 0 {
				r.violated("the move relied on a cordon that its owner may lift")
			}
		},
		"12 a replacement that is never Ready is a failure": func(t *testing.T) {
			r := pair(t)
			r.runTo(stepReplace)
			r.crashing["db-1"] = true
			r.expect("MoveFailed: step verify waited 30m0s", "data-db-1")
		},
		"13 two and one does not become one and two": func(t *testing.T) {
			r := newRig(t, newSim(local, 1, "a", "a", "b"))
			r.allowDrop(r.claimNames()...)
			r.expect("MoveSucceeded: Moved pod db-1 to node c", "data-db-1")
		},
		"14 an API server that cannot be read is reported, and the fence lifted": func(t *testing.T) {
			r := pair(t)
			r.runTo(stepWatch)
			r.fail("read")
			r.settle()
			if moves := r.evaluation.Report.Moves; r.fenced() != nil || !moves[0].Failed || !moves[0].UnderWay() {
				r.violated("moves: %+v", moves)
			}
			r.fail("nothing")
			r.expect("MoveFailed: step watch waited 15m0s for the API server: denied")
		},
	} {
		t.Run(name, test)
	}
}

func TestRefusalsWriteNothing(t *testing.T) {
	for want, change := range map[string]func(*rig){
		"no spread finding, or it is waived": func(r *rig) { r.waivers = []v1.Waiver{{Workload: "db", Why: "known"}} },
		"the spread check has failed": func(r *rig) {
			r.origin.Coverage[cluster.KindNode] = cluster.KindCoverage{Availability: cluster.Stale}
		},
		"would not evict pod db-1":         func(r *rig) { r.fail("rehearse evict") },
		"would not delete claim data-db-1": func(r *rig) { r.fail("rehearse delete") },
		"would not fence node a":           func(r *rig) { r.fail("rehearse fence") },
		"key journal.v1 is corrupt":        func(r *rig) { r.contents[state.JournalKey] = `{"current": {"step": "dance"}}` },
		"from a newer Holdpoint":           func(r *rig) { r.contents["journal.v2"] = "{}" },
		// The cache has not seen it.
		"replica db-0 is not Ready": func(r *rig) {
			r.before = func(_ *process, request string) error {
				r.pods["db-0"].ReadyCondition = request != "read"
				return nil
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := pair(t)
			change(r)
			stored := r.contents[state.JournalKey]
			if r.expect("MoveRefused: " + want); r.writes != nil || r.contents[state.JournalKey] != stored {
				r.violated("something was written")
			}
			if hours := r.now.Sub(r.claims["data-db-1"].Created).Hours(); float64(len(r.events)) > 1+2*hours {
				r.violated("the refusal is repeated too often")
			}
		})
	}
}

func TestOtherNamespacesAreLeftAlone(t *testing.T) {
	r := pair(t)
	r.leader.rebalancer.policy.Namespaces = []string{"other"}
	if r.settle(); r.writes != nil || r.events != nil {
		r.violated("the consent was answered")
	}
}

func TestBackingOut(t *testing.T) {
	for _, test := range []struct {
		at     step
		want   string
		change func(*rig)
	}{
		{stepConsume, "the consent was withdrawn", func(r *rig) { r.claims["data-db-1"].Consent = cluster.Consent{Move: "yes"} }},
		{stepEvict, "claim data-db-1 of replica db-1 is being deleted", func(r *rig) { r.claims["data-db-1"].Deletion = &cluster.Deletion{Asked: r.now} }},
		{stepEvict, "step evict waited", func(r *rig) { r.now = r.now.Add(time.Hour); r.leader = r.start() }},
		{stepEvict, "no longer in --rebalance.namespaces", func(r *rig) { r.leader.rebalancer.policy.Namespaces = nil }},
		{stepWatch, "Insufficient nvidia.com/gpu", func(r *rig) { r.refusal = "2 Insufficient nvidia.com/gpu" }},
		{stepWatch, "the workload has been scaled", func(r *rig) { r.set.Replicas++ }},
		{stepDrop, "in spite of the fence", func(r *rig) { r.assumeHome("db-1") }},
		{stepDrop, "claim data-db-0 has been deleted", func(r *rig) { r.claims["data-db-0"].UID = "recreated" }},
		{stepDrop, "someone has lifted the fence", func(r *rig) { r.nodes["a"].Fenced = false }},
	} {
		t.Run(test.want, func(t *testing.T) {
			r := pair(t)
			r.runTo(test.at)
			test.change(r)
			if r.expect("MoveFailed: " + test.want); r.journal().Ended[0].Outcome != backedOut {
				r.violated("the outcome is %s", r.journal().Ended[0].Outcome)
			}
		})
	}
}

func TestAPodThatBindsTheDoomedClaim(t *testing.T) {
	race := func(t *testing.T) *rig {
		r := pair(t)
		r.before = func(_ *process, request string) error {
			if strings.HasPrefix(request, string(drop)) {
				r.bind(r.pods["db-1"], "a")
			}
			return nil
		}
		r.runTo(stepReplace)
		return r
	}
	t.Run("is evicted again, however long Holdpoint was away", func(t *testing.T) {
		r := race(t)
		r.now = r.now.Add(24 * time.Hour)
		r.leader = r.start()
		r.expect("MoveSucceeded: to node b", "data-db-1")
	})
	t.Run("is spared while it is the last Ready replica", func(t *testing.T) {
		r := race(t)
		r.crashing["db-0"] = true
		r.expect("MoveFailed: The pod still runs on the old data", "data-db-1")
	})
}

func TestASecondClaimWaitsForThePeers(t *testing.T) {
	r := newRig(t, newSim(local, 2, "a", "a"))
	r.allowDrop("data-db-1", "wal-db-1")
	r.runTo(stepDrop)
	r.fail("delete claim wal")
	r.round(time.Second)
	r.fail("nothing")
	r.crashing["db-0"] = true
	r.expect("MoveFailed: replica db-0 is not Ready. Deleted: data-db-1.", "data-db-1")
}

// TestKilledAtEveryRequest kills the process just before, and just after, each
// request of a move in turn.
func TestKilledAtEveryRequest(t *testing.T) {
	for n, reached := 0, true; reached; n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			r := newRig(t, newSim(local, 2, "a", "a"))
			r.allowDrop(r.claimNames()...)
			count, consuming := 0, false
			r.before = func(p *process, _ string) error {
				if count++; count != n+1 {
					return nil
				}
				m := r.journal().Current
				p.dead, consuming = true, m != nil && m.Step == stepConsume && r.claims["data-db-1"].Consent.Drop == ""
				return errKilled
			}
			r.after = r.before
			if r.settle(); consuming {
				r.expect("MoveFailed: was being used up when Holdpoint stopped")
			} else if r.expect("Move", "data-db-1", "wal-db-1"); r.journal().Ended[0].Outcome != succeeded {
				r.violated("the move did not succeed")
			}
			reached = count > n
		})
		reached = reached && !t.Failed() && n < 1000
	}
}
