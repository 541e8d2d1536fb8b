package guard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
)

// circumstances are what bears on an eviction besides the workload's own objects.
type circumstances struct {
	// reserved are those in the workload's Lease, and elsewhere those in the
	// namespace's other Leases.
	reserved, elsewhere reservations
	// objection is nil unless the system cannot spare the pod, or does not say.
	objection *disruption.Objection
	// goFirst are the members that would have to wait for this pod until its node is
	// back, and asked is when it was first refused.
	goFirst []disruption.Peer
	asked   time.Time
}

// deferral is how long a pod leaves its turn to the members that should go first.
// Drainers ask again within 20 seconds, and one that does not ask for them at all must
// not be held for ever.
const deferral = time.Minute

// decide judges an eviction by a view that was read just now. It also returns
// the reservations that must be stored before the answer is given, or nil.
func decide(view *disruption.View, r request, c circumstances) (answer, reservations) {
	w, reserved := workloadOf(view.Workloads, r.namespace, r.pod), c.reserved
	if w == nil || !mayTakeMember(w, r) {
		return answer{result: resultAllowed}, nil
	}
	if !w.Replica(r.pod).Healthy() {
		// Evicting a member that is down costs nothing, and may be its cure. But it
		// may be Ready before the eviction lands, and no peer must count on it then.
		return answer{result: resultAllowed}, reserved.with(w, r, view.Now)
	}
	if gap := w.GapIn(cluster.PartsOfMembers); gap != nil {
		return notJudged(r, errors.New(gap.Detail)), nil
	}
	c.objection = cmp.Or(c.objection, view.ObjectionOfMembers(w))
	if !view.WaitsForPeers(w) {
		return objected(r, c.objection), nil
	}
	if why := reserved.whyShrunk(w, view.Now); why != "" {
		return held(r, why), nil
	}
	if !slices.ContainsFunc(w.GroupsOf(r.pod), func(g *cluster.Group) bool { return g.Desired > 1 }) {
		return answer{result: resultAllowed}, nil
	}

	// The webhook is not told when a PodDisruptionBudget refuses after it. Such a
	// pod must claim no turn, or it would keep its peers waiting for nothing.
	budgetRefusal := askBudget(view, podOf(w, r.pod))
	wait := view.MayEvictGiven(w, r.pod, slices.Concat(reserved, c.elsewhere).inForce(w, view.Now))
	switch {
	case wait != nil && budgetRefusal != "":
		return held(r, describeWait(wait)), nil
	case wait != nil:
		return held(r, describeWait(wait)), reserved.withWaiter(r.pod, wait.Peers, view.Now)
	case c.objection != nil:
		return objected(r, c.objection), nil
	case budgetRefusal != "":
		return answer{result: resultBudget, why: budgetRefusal}, nil
	}
	if first := c.defersTo(view, w); first != nil {
		return held(r, "pod "+first.Name+" "+first.Why), nil
	}
	if next := reserved.yieldsTo(w, r.pod); next != "" {
		return held(r, fmt.Sprintf("it has had its turn, and pod %s has been waiting since", next)), nil
	}
	return answer{result: resultAllowed}, reserved.with(w, r, view.Now)
}

// defersTo returns a member that should go first, and has not yet had the time to.
func (c circumstances) defersTo(view *disruption.View, w *cluster.Workload) *disruption.Peer {
	turnCame := c.asked
	for _, r := range c.reserved {
		turnCame = cluster.Latest(turnCame, r.Expires)
	}
	for _, replica := range w.Replicas {
		if replica.Healthy() {
			turnCame = cluster.Latest(turnCame, replica.Pod.ReadyChanged.Add(replica.Settle))
		}
	}
	for i, peer := range c.goFirst {
		now := w.Replica(peer.Name)
		isStillThere := now != nil && now.Healthy() && now.Pod.UID == peer.Pod.UID
		if isStillThere && view.Now.Sub(turnCame) < deferral && askBudget(view, now.Pod) == "" {
			return &c.goFirst[i]
		}
	}
	return nil
}

// mayTakeMember reports whether an eviction could take a member that serves, now
// or by the time that it lands. One that goes by name can take a pod's successor.
func mayTakeMember(w *cluster.Workload, r request) bool {
	replica := w.Replica(r.pod)
	if replica == nil || r.uid == "" {
		return replica != nil
	}
	return replica.Pod != nil && replica.Pod.UID == r.uid && !replica.Pod.Terminating() && !replica.Pod.Finished()
}

// objected allows the eviction if there is no objection.
func objected(r request, objection *disruption.Objection) answer {
	switch {
	case objection == nil:
		return answer{result: resultAllowed}
	case objection.Reason == finding.NotJudged:
		return answer{result: resultNotJudged, why: held(r, objection.Why).why}
	}
	return held(r, objection.Why)
}

// askBudget returns why a PodDisruptionBudget would refuse the eviction for now,
// or "". Waiting does not cure an overlap, so that is the API server's to report.
func askBudget(view *disruption.View, pod *cluster.Pod) string {
	said, budgets := view.AskBudgets(pod)
	if said == eviction.Allowed || said == eviction.Overlap {
		return ""
	}
	return fmt.Sprintf("pod %s must wait for PodDisruptionBudget %s: %s", pod.Name, budgets[0].Name, said)
}

func held(r request, why string) answer {
	return answer{result: resultHeld, why: fmt.Sprintf("pod %s must wait: %s", r.pod, why)}
}

func describeWait(wait *disruption.Wait) string {
	const most = 3
	lines := wait.Lines()
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return strings.Join(lines, "; ")
}
