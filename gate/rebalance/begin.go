package rebalance

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
)

// request is a workload with consent annotations, valid or not, on its claims.
type request struct {
	workload v1.Workload
	claims   []claimID
	// fingerprint changes whenever the annotations do.
	fingerprint string
}

func (w *world) requests() []request {
	var requests []request
	for _, workload := range w.Workloads.All {
		if !w.covers(workload.Namespace) {
			continue
		}
		if r := w.requestOf(workload); r.claims != nil {
			requests = append(requests, r)
		}
	}
	return requests
}

func (w *world) requestOf(workload *cluster.Workload) request {
	r := request{workload: workload.Address}
	for _, e := range w.consuming(w.claimsOf(workload)) {
		r.claims = append(r.claims, claimID{e.namespace, e.name, e.uid})
		r.fingerprint += fmt.Sprintln(e.uid, e.annotations)
	}
	return r
}

func (w *world) claimsOf(workload *cluster.Workload) []claimID {
	var claims []claimID
	for _, replica := range workload.Replicas {
		for _, name := range replica.Claims {
			if claim := w.Snapshot.Claim(workload.Namespace, name); claim != nil && !slices.Contains(claims, idOf(claim)) {
				claims = append(claims, idOf(claim))
			}
		}
	}
	return claims
}

// propose returns the move that a workload's consent calls for, or the reason
// for refusing it.
func (w *world) propose(j *journal, workload *cluster.Workload) (m *move, refusal string) {
	if refusal := cmp.Or(w.whyNotAtRest(workload), w.whyNotNeeded(workload)); refusal != "" {
		return nil, refusal
	}
	planner := w.planner()
	moves := planner.Moves(workload)
	// The first replica with consent is the only one considered. Were a refusal
	// to fall through to the next, annotating every claim could cost the oldest.
	i := slices.IndexFunc(moves, func(m relocate.Move) bool { return w.consents().Asked(&m) })
	switch {
	case moves == nil:
		return nil, "no replica shares a node or is stranded by its volume, so no move would help"
	case i < 0:
		return nil, fmt.Sprintf("the claim is shared, or its pod is not the one to move; that is pod %s", moves[0].Pod)
	}
	planned := &moves[i]
	if planned.Obstacle != "" {
		return nil, fmt.Sprintf("pod %s cannot be moved: %s", planned.Pod, planned.Obstacle)
	}
	if refusal := cmp.Or(planner.Hazard(planned), w.emptiedPeer(j, workload, planned.Pod), w.consents().Lacking(planned)); refusal != "" {
		return nil, refusal
	}
	return w.intend(workload, planned), ""
}

// whyNotNeeded says why the Report gives no ground for a move, or returns "".
func (w *world) whyNotNeeded(workload *cluster.Workload) string {
	isGround := func(f v1.Finding) bool {
		return f.Workload == workload.Address && f.Check == finding.CheckSpread && f.Reason != finding.NotJudged && f.State != v1.Waived
	}
	if !slices.ContainsFunc(w.Report.Findings, isGround) {
		return "the workload has no spread finding, or it is waived"
	}
	return ""
}

// whyNotAtRest says why the workload's operator may be at work on it, or returns "".
func (w *world) whyNotAtRest(workload *cluster.Workload) string {
	// An operator's state is known only through the checks that read it.
	if i := slices.IndexFunc(w.Report.Checks, func(c v1.CheckStatus) bool {
		return c.Status == v1.Failed && (c.Name == finding.CheckSpread || workload.Definition != "")
	}); i >= 0 {
		return fmt.Sprintf("the %s check has failed", w.Report.Checks[i].Name)
	}
	for i := range w.Report.Findings {
		if f := &w.Report.Findings[i]; f.Workload == workload.Address && !allowsMove(f.Check) {
			return fmt.Sprintf("the workload's operator is not at rest (%s)", f.Reason)
		}
	}
	return ""
}

// allowsMove reports whether a check's findings say nothing of an operator at
// work: they are the ground for a move, or the planner weighs the same facts
// itself, or they are about settings. Any other check, including one that is
// added later, stops a move.
func allowsMove(check string) bool {
	return slices.Contains([]string{finding.CheckSpread, finding.CheckRollout, finding.CheckDrain, finding.CheckImageConfig}, check)
}

// emptiedPeer names another replica that is Ready, perhaps, but on a claim that
// a failed move has recreated: the data may be on the moving one alone.
func (w *world) emptiedPeer(j *journal, workload *cluster.Workload, pod string) string {
	for _, emptied := range j.Emptied {
		claim := w.claim(emptied)
		if claim == nil || emptied.Namespace != workload.Namespace || emptied.UID != "" && emptied.UID != claim.UID {
			continue
		}
		for _, replica := range workload.Replicas {
			if replica.Name != pod && slices.Contains(replica.Claims, claim.Name) {
				return fmt.Sprintf("claim %s was recreated by a move that failed, so only pod %s may move", claim.Name, replica.Name)
			}
		}
	}
	return ""
}

func (w *world) intend(workload *cluster.Workload, planned *relocate.Move) *move {
	now := w.now.UTC().Truncate(time.Second)
	m := &move{
		Workload: workload.Address, Replicas: workload.Desired,
		Pod: planned.Pod, PodUID: planned.Replica.Pod.UID, From: planned.From, Fence: planned.Fence,
		Drop: losses(workload.Namespace, planned), Started: now, Step: stepConsume, StepStarted: now,
	}
	m.Keep = slices.DeleteFunc(w.claimsOf(workload), func(claim claimID) bool { return slices.Contains(m.Drop, claim) })
	for _, claim := range planned.Claims {
		if len(w.consents().Annotations(claim)) > 0 {
			m.Asked = append(m.Asked, idOf(claim))
		}
	}
	return m
}

// effectsToDryRun is every kind of write that a move may need. A move that would be
// denied one of them halfway had better not begin.
func (w *world) effectsToDryRun(m *move) []effect {
	eviction := effect{verb: evict, namespace: m.Workload.Namespace, name: m.Pod, uid: m.PodUID}
	return slices.Concat(w.consuming(m.Asked), onNodes(fence, m.Fence), []effect{eviction}, dropping(m.Drop))
}

func losses(namespace string, planned *relocate.Move) []claimID {
	var claims []claimID
	for _, loss := range planned.Drop {
		claims = append(claims, claimID{namespace, loss.Claim, loss.UID})
	}
	return claims
}
