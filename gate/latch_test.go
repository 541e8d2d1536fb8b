package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/state"
)

const clearAfter = 2 * time.Minute

func minute(m int) time.Time { return time.Date(2026, time.May, 15, 10, m, 0, 0, time.UTC) }

// fact is one thing that a Report says.
type fact func(*finding.Report)

func reportOf(facts ...fact) *finding.Report {
	r := &finding.Report{Report: v1.Report{Totals: v1.Totals{Pods: 1}}}
	for _, f := range facts {
		f(r)
	}
	r.Decide()
	return r
}

func keyOf(workload string, reason v1.Reason) v1.Key {
	return v1.Key{Check: finding.CheckSpread, Reason: reason, Workload: v1.Workload{Namespace: "data", Kind: "StatefulSet", Name: workload}}
}

func found(workload string, reason v1.Reason, s v1.State) fact {
	return func(r *finding.Report) {
		r.Findings = append(r.Findings, v1.Finding{
			Key: keyOf(workload, reason), Severity: finding.SeverityOf(reason), State: s, Gating: true,
			Message: "It is crowded.", Remedy: v1.Remedy(finding.Advise("Move it:", "kubectl annotate pvc data-"+workload+"-1 holdpoint.io/move=yes")),
		})
	}
}

func waiver(w v1.Waiver) fact {
	return func(r *finding.Report) { r.Waivers = append(r.Waivers, w) }
}

func failedCheck(name string, waived bool) fact {
	return func(r *finding.Report) {
		r.Checks = append(r.Checks, v1.CheckStatus{Name: name, Status: v1.Failed, Waived: waived})
	}
}

func TestLatch(t *testing.T) {
	const closed, open, unknown = v1.GateClosed, v1.GateOpen, v1.GateUnknown
	const spof = finding.WorkloadSinglePointOfFailure
	firing, pending := found("db", spof, v1.Firing), found("db", spof, v1.Pending)
	rolling := func(workload string) fact { return found(workload, finding.RolloutStuck, v1.Pending) }
	blind := failedCheck(finding.CheckSpread, false)
	moving := func(r *finding.Report) { r.Moves = []v1.Move{{Pod: "db-1"}} }
	foundClosed := latch{}.recall(latch{}, true)

	type step struct {
		minute int
		want   v1.Upgradeable
		facts  []fact
	}
	at := func(m int, want v1.Upgradeable, facts ...fact) step { return step{m, want, facts} }
	for name, tc := range map[string]struct {
		start latch
		steps []step
	}{
		"closes on firing, not on pending, and waits to reopen": {steps: []step{
			at(0, open, pending), at(1, closed, firing), at(2, closed), at(3, closed), at(4, open),
		}},
		"stays closed while its cause makes progress": {steps: []step{
			at(0, closed, firing), at(1, closed, pending), at(30, closed, pending),
		}},
		"starts the wait again when its cause comes back": {steps: []step{
			at(0, closed, firing), at(1, closed), at(2, closed, pending), at(3, closed), at(4, closed), at(5, open),
		}},
		"reopens although something is always rolling": {steps: []step{
			at(0, closed, firing, rolling("x")), at(1, closed, rolling("x")), at(3, open, rolling("x"), rolling("y")),
		}},
		"follows a cause into another reason": {steps: []step{
			at(0, closed, firing), at(1, closed, found("db", finding.ReplicaUnschedulable, v1.Pending)),
			at(9, closed, found("db", finding.ReplicaUnavailable, v1.Pending)), at(10, closed), at(12, open),
		}},
		"does not follow into a later rollout": {steps: []step{
			at(0, closed, firing), at(1, closed), at(2, closed, rolling("db")), at(3, open, rolling("db")),
		}},
		"stays closed while its cause's check has failed": {steps: []step{
			at(0, closed, firing), at(1, closed, blind), at(60, closed, blind), at(61, closed), at(63, open),
		}},
		"stays closed when it goes blind during the wait": {steps: []step{
			at(0, closed, firing), at(1, closed), at(2, closed, blind), at(60, closed, blind),
		}},
		"stays closed while its workload cannot be judged": {steps: []step{
			at(0, closed, firing), at(1, closed, found("db", finding.NotJudged, v1.Pending)),
			at(60, closed, found("db", finding.NotJudged, v1.Firing)),
		}},
		"a waiver skips the wait, and its end closes again": {steps: []step{
			at(0, closed, firing), at(0, open, found("db", spof, v1.Waived), waiver(v1.Waiver{Workload: "db"})), at(1, closed, firing),
		}},
		"a waiver skips a wait that has begun": {steps: []step{
			at(0, closed, firing), at(1, closed), at(1, open, waiver(v1.Waiver{Workload: "db"})),
		}},
		"an unrelated waiver does not": {steps: []step{
			at(0, closed, firing), at(1, closed, waiver(v1.Waiver{Workload: "other"})),
		}},
		"a move closes it, waived or not": {steps: []step{
			at(0, closed, moving), at(1, closed, moving, waiver(v1.Waiver{})), at(2, closed), at(4, open),
		}},
		"is unknown when blind and not closed": {steps: []step{at(0, open), at(1, unknown, blind), at(2, open)}},
		"found closed, it takes pending blockers for the cause": {foundClosed, []step{
			at(0, closed, pending), at(9, closed, pending), at(10, closed, rolling("x")), at(12, open, rolling("x")),
		}},
		"found closed, it waits for every check": {foundClosed, []step{
			at(0, closed, blind), at(60, closed, blind), at(61, closed, pending), at(69, closed, pending),
		}},
		"found closed, it waits for an ensemble's first answer": {foundClosed, []step{
			at(0, closed, found("zk", finding.NotJudged, v1.Pending)), at(3, closed, found("zk", finding.NotJudged, v1.Firing)),
			at(4, closed, found("zk", finding.ZnodeStatusMismatch, v1.Pending)), at(9, closed, found("zk", finding.ZnodeStatusMismatch, v1.Pending)),
		}},
		"found closed and blind, it yields to a waiver of everything": {foundClosed, []step{
			at(0, closed, blind), at(0, open, failedCheck(finding.CheckSpread, true), waiver(v1.Waiver{})),
		}},
		"with stored causes it does not adopt a busy neighbour": {latch{}.recall(latch{Closed: true, Causes: []v1.Key{keyOf("db", spof)}}, true), []step{
			at(0, closed, pending, rolling("x")), at(1, closed, rolling("x")), at(3, open, rolling("x")),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			l, options := tc.start, Options{ClearAfter: clearAfter}
			for _, s := range tc.steps {
				report := reportOf(s.facts...)
				l = l.next(report, clearAfter, minute(s.minute))
				if gate := options.position(l, report, nil); gate.Upgradeable != s.want {
					t.Fatalf("minute %d: %+v, want %s", s.minute, gate, s.want)
				}
			}
		})
	}
}

func TestNotKnowingNeverOpens(t *testing.T) {
	blind := reportOf(failedCheck(finding.CheckSpread, false))
	if gate := (&Options{FailClosed: true}).position(latch{}, blind, nil); gate.Upgradeable != v1.GateClosed {
		t.Errorf("fail-closed and blind: %+v", gate)
	}
	gate := (&Options{}).position(latch{}, reportOf(), errors.New("cannot get the state"))
	if gate.Upgradeable != v1.GateUnknown || !strings.Contains(gate.Message, "cannot get the state") {
		t.Errorf("with its last position unread: %+v", gate)
	}
}

func TestTheMessageStandsAloneAndIsBounded(t *testing.T) {
	store := state.NewStore(kubernetes.NewForConfigOrDie(&rest.Config{Host: "127.0.0.1:1"}).CoreV1(), types.NamespacedName{Namespace: "ops", Name: "hp"})
	options := Options{State: &state.Mirror{Store: store}}
	position := func(facts ...fact) *v1.Gate {
		report := reportOf(facts...)
		return options.position(latch{}.next(report, clearAfter, minute(0)), report, nil)
	}
	want := &v1.Gate{
		Upgradeable: v1.GateClosed, Reason: "WorkloadSinglePointOfFailure",
		Message: "Holdpoint holds the upgrade for data/db. data/db (WorkloadSinglePointOfFailure): It is crowded. " +
			"Remedy: Move it: `kubectl annotate pvc data-db-1 holdpoint.io/move=yes` Run `holdpoint check` for the evidence. " +
			"To waive it: `holdpoint waive data/db --reason WorkloadSinglePointOfFailure --for 4h --why REASON --gate-only --state.configmap=ops/hp`",
	}
	if diff := cmp.Diff(want, position(found("db", finding.WorkloadSinglePointOfFailure, v1.Firing))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	var many []fact
	for i := range 1000 {
		many = append(many, found(fmt.Sprintf("%s-%d", strings.Repeat("x", 58), i), finding.Reasons()[i%2], v1.Firing))
	}
	gate := position(many...)
	if gate.Reason != reasonMultiple || len(gate.Message) > maxMessage || !strings.HasSuffix(gate.Message, "--state.configmap=ops/hp`") {
		t.Errorf("with 1,000 causes, %d bytes: %+v", len(gate.Message), gate)
	}
}

func TestTheStoredLatchOfFormat1Opens(t *testing.T) {
	const sample = `{"closed":true,"causes":[{"check":"spread","reason":"MajorityOnOneNode",` +
		`"workload":{"namespace":"data","kind":"StatefulSet","name":"db"}}],"unexplained":true,"cleared":"2026-05-15T10:05:00Z"}`
	var got latch
	if err := state.Decode(state.Contents{"gate.v1": sample}, state.GateKey, &got); err != nil {
		t.Fatal(err)
	}
	want := latch{Closed: true, Causes: []v1.Key{keyOf("db", finding.MajorityOnOneNode)}, Unexplained: true, Cleared: minute(5)}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if written, _ := json.Marshal(want); string(written) != sample {
		t.Errorf("written as %s", written)
	}
}
