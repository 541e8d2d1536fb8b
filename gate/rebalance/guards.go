package rebalance

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/judge/relocate"
)

// replan plans the move again, and says why it must not go on if the answer is
// not the one that was consented to, or it is no longer safe.
func (t *turn) replan() (planned relocate.Move, hazard string) {
	planner := t.planner()
	planned = planner.MoveFrom(t.workload, t.replica, t.move.From)
	return planned, cmp.Or(t.weakPeer(), t.changedClaim(), planner.Hazard(&planned), planned.Obstacle, t.deviation(&planned), t.liftedFence())
}

// weakPeer says why the other replicas cannot be relied on to hold the data.
func (t *turn) weakPeer() string {
	if t.workload.Desired != t.move.Replicas {
		return "the workload has been scaled"
	}
	for _, claim := range t.move.Keep {
		if slices.Contains(t.replica.Claims, claim.Name) {
			continue
		}
		if !t.intact(claim) {
			return fmt.Sprintf("claim %s has been deleted", claim.Name)
		}
		volume := t.Snapshot.VolumeOf(claim.Namespace, claim.Name)
		if volume != nil && volume.Terminating() {
			return fmt.Sprintf("volume %s of claim %s is being deleted", volume.Name, claim.Name)
		}
	}
	return cmp.Or(t.planner().WeakPeer(t.workload, t.move.Pod), t.objection())
}

// objection is the system's own word against what the move has yet to do. No
// waiver overrules it. Once the pod has gone, a move that deletes nothing has
// nothing left to ask, and its own absence may be what the system complains of.
func (t *turn) objection() string {
	pod := t.replica.Pod
	isEvicted := pod == nil || pod.UID != t.move.PodUID || pod.Terminating()
	if isEvicted && len(t.move.Drop) == 0 {
		return ""
	}
	view := t.view()
	for _, replica := range t.workload.Replicas {
		if objections := view.Objections(t.workload, replica.Name); objections != nil {
			return objections[0].Why
		}
	}
	if isEvicted {
		return ""
	}
	return t.whyNotAtRest(t.workload)
}

// changedClaim names a claim that was to be kept and that someone has deleted.
func (t *turn) changedClaim() string {
	if i := slices.IndexFunc(t.move.Keep, func(c claimID) bool { return !t.intact(c) }); i >= 0 {
		return fmt.Sprintf("claim %s has been deleted", t.move.Keep[i].Name)
	}
	return ""
}

// deviation allows a plan to have become cheaper, but not otherwise different.
func (t *turn) deviation(planned *relocate.Move) string {
	if planned.Drop != nil && !slices.Equal(losses(t.workload.Namespace, planned), t.move.Drop) {
		return "the move would now delete other claims than were planned"
	}
	if !slices.Equal(planned.Fence, t.move.Fence) {
		return "the other replicas have moved, or their nodes have changed"
	}
	return ""
}

// liftedFence makes lifting the fence by hand a way to call a move off.
func (t *turn) liftedFence() string {
	for _, name := range t.move.Fence {
		if node := t.Snapshot.Node(name); node != nil && !node.Fenced && stepFence.before(t.move.Step) {
			return "someone has lifted the fence from node " + name
		}
	}
	return ""
}
