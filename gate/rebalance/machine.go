package rebalance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
)

// schedulingPatience is how long a replica is kept down for a scheduler that
// refuses it on grounds that the plan did not foresee.
const schedulingPatience = 5 * time.Minute

// turn is one look at the move under way. Nothing in this file does I/O, and
// nothing relies on an earlier effect having happened: only on what is there.
type turn struct {
	*world
	journal journal
	move    move
	// workload is nil, and replica zero, if they have ceased to exist.
	workload *cluster.Workload
	replica  cluster.Replica
}

// advance decides what the move under way does next.
func (w *world) advance(j journal) decision {
	t := &turn{world: w, journal: j, move: *j.Current, workload: w.Workloads.At(j.Current.Workload)}
	if t.workload != nil {
		if i := slices.IndexFunc(t.workload.Replicas, func(r cluster.Replica) bool { return r.Name == t.move.Pod }); i >= 0 {
			t.replica = t.workload.Replicas[i]
		}
	}
	d := t.attempt()
	// Cleaning up is never given up, only reported as a failure.
	cleaning := t.move.Step == stepUnfence || t.move.Step == stepFinish
	reported := cleaning && t.move.Failure != ""
	stepDone := d.next != nil && d.effects == nil
	overdue := w.timeAtStep(&t.move) > w.limit(&t.move)
	if reported || stepDone || !overdue {
		return d
	}
	if d.effects != nil {
		d.waiting = "the API server to " + d.effects[0].String()
	}
	return t.giveUp(fmt.Sprintf("step %s waited %s for %s", t.move.Step, w.limit(&t.move), d.waiting))
}

// timeAtStep gives a new leader the full time for the steps from which there is
// no way back. An older intent that has done no harm yet just lapses.
func (w *world) timeAtStep(m *move) time.Duration {
	since := m.StepStarted
	if !m.Step.before(stepDrop) {
		since = cluster.Latest(since, w.led)
	}
	return w.now.Sub(since)
}

// limit is how long a move may stay at its step.
func (w *world) limit(m *move) time.Duration {
	if m.Step == stepWatch {
		return m.Step.limit() + w.delayOf(m)
	}
	return m.Step.limit()
}

// delayOf is how long a move waits on purpose, which counts against no deadline.
func (w *world) delayOf(m *move) time.Duration {
	if len(m.Drop) == 0 {
		return 0
	}
	return w.dropDelay()
}

func (t *turn) attempt() decision {
	covered := t.covers(t.move.Workload.Namespace)
	switch {
	case t.move.Step == stepUnfence && t.move.Failure == "":
		return t.enter(stepVerify).after(onNodes(unfence, t.move.Fence)...)
	case t.move.Step == stepUnfence:
		return t.enter(stepFinish).after(onNodes(unfence, t.move.Fence)...)
	case t.move.Step == stepFinish && !covered:
		return t.end()
	case !covered:
		return t.giveUp("its namespace is no longer in --rebalance.namespaces")
	case t.unread != nil:
		return decision{waiting: "the API server: " + t.unread.Error()}
	case t.move.Step == stepFinish:
		return t.end().after(t.consuming(slices.Concat(t.move.Keep, t.move.Drop))...)
	case t.replica.Set == nil:
		return t.giveUp("the workload no longer has this replica")
	}
	return map[step]func() decision{
		stepConsume: t.consume, stepFence: t.fence, stepEvict: t.evict, stepWatch: t.watch,
		stepDrop: t.drop, stepReplace: t.replace, stepVerify: t.verify,
	}[t.move.Step]()
}

// consume removes the consent that it finds. If some is missing the move backs
// out, since consent removed before a crash looks just like consent withdrawn.
func (t *turn) consume() decision {
	planned, hazard := t.replan()
	if hazard = cmp.Or(hazard, t.missingConsent(planned)); hazard != "" {
		return t.giveUp(hazard)
	}
	// The others' consent goes first, and the move's own last.
	others := slices.DeleteFunc(slices.Concat(t.move.Keep, t.move.Drop), func(c claimID) bool { return slices.Contains(t.move.Asked, c) })
	return t.enter(stepFence).after(t.consuming(slices.Concat(others, t.move.Asked))...)
}

// missingConsent holds the consent against all that the journal would allow, which
// may be more than the plan now needs.
func (t *turn) missingConsent(planned relocate.Move) string {
	planned.Drop = nil
	for _, claim := range t.move.Drop {
		planned.Drop = append(planned.Drop, relocate.Loss{Claim: claim.Name, UID: claim.UID})
	}
	if t.consents().Lacking(&planned) != "" {
		return "the consent was withdrawn, or was being used up when Holdpoint stopped"
	}
	return ""
}

func (t *turn) fence() decision {
	if !slices.ContainsFunc(t.Report.Moves, func(m v1.Move) bool { return m.UnderWay() && m.Started.Equal(t.move.Started) }) {
		return decision{waiting: "the gate to close"}
	}
	return t.enter(stepEvict).after(onNodes(fence, t.move.Fence)...)
}

func (t *turn) evict() decision {
	if pod := t.replica.Pod; pod == nil || pod.UID != t.move.PodUID || pod.Terminating() {
		return t.enter(stepWatch)
	}
	if _, hazard := t.replan(); hazard != "" {
		return t.giveUp(hazard)
	}
	return t.enter(stepWatch).after(t.eviction())
}

// watch leads to stepDrop, and stepDrop asks it again before the first deletion.
func (t *turn) watch() decision {
	if d, pinned := t.observe(); !pinned {
		return d
	}
	// An autoscaler that Holdpoint does not know of may yet add a node that the
	// volumes reach. Both times are stored, so a restart does not change the wait.
	pendingSince := cluster.Latest(t.replica.Pod.Created, t.move.StepStarted)
	if t.now.Sub(pendingSince) < t.dropDelay() {
		return decision{waiting: "a node that the volumes reach"}
	}
	t.move.Dropping = true
	return t.enter(stepDrop)
}

// observe reports whether the new pod is pinned: Pending, in the scheduler's
// opinion and in the planner's, because of the very claims that may be dropped.
// Otherwise it decides what to do instead.
func (t *turn) observe() (d decision, pinned bool) {
	pod := t.replica.Pod
	if pod == nil || pod.UID == t.move.PodUID || pod.Terminating() || pod.Finished() {
		if hazard := t.weakPeer(); hazard != "" {
			return t.giveUp(hazard), false
		}
		return decision{waiting: "the old pod to be replaced"}, false
	}
	if pod.Node != "" {
		return t.placed(), false
	}
	planned, hazard := t.replan()
	switch {
	case hazard != "":
		return t.giveUp(hazard), false
	case planned.Drop != nil && blamesVolumes(pod.Trouble):
		return decision{}, true
	case t.now.Sub(pod.Created) > schedulingPatience+t.delayOf(&t.move) && (planned.Drop != nil || planned.To != nil):
		return t.giveUp("the scheduler has not placed the new pod: " + cmp.Or(pod.Trouble, "it has given no reason")), false
	}
	return decision{waiting: "the scheduler"}, false
}

// blamesVolumes reads the scheduler's refusal. It tries a node's volumes only
// after its taints, ports and resources, so naming them says that some node
// has all that the pod asks of those, GPUs and the like included.
func blamesVolumes(refusal string) bool {
	return slices.ContainsFunc([]string{
		"PersistentVolume's node affinity", "volume node affinity conflict", "no available volume zone", "VolumeBinding",
	}, func(words string) bool { return strings.Contains(refusal, words) })
}

func (t *turn) placed() decision {
	if slices.Contains(t.move.Fence, t.replica.Node()) {
		return t.giveUp(fmt.Sprintf("the new pod was placed on node %s in spite of the fence", t.replica.Node()))
	}
	return t.enter(stepUnfence)
}

// drop is the point of no return. Once one claim is gone the rest follow, for
// half of a replica's data is worse than none; but not while it may be all
// that is left.
func (t *turn) drop() decision {
	remaining := slices.DeleteFunc(slices.Clone(t.move.Drop), func(c claimID) bool { return !t.intact(c) })
	switch {
	case len(remaining) == len(t.move.Drop):
		if d, pinned := t.observe(); !pinned {
			return d
		}
	case len(remaining) > 0:
		if hazard := t.weakPeer(); hazard != "" {
			return decision{waiting: "the other replicas: " + hazard}
		}
	}
	return t.enter(stepReplace).after(dropping(remaining)...)
}

// replace sees the pod onto new claims. Its StatefulSet makes them with a new
// pod, but may not notice that they are missing until there is one.
func (t *turn) replace() decision {
	pod := t.replica.Pod
	terminating := slices.ContainsFunc(t.move.Drop, t.terminating)
	missing := slices.ContainsFunc(t.move.Drop, func(c claimID) bool { return t.claim(c) == nil })
	switch {
	case pod == nil || pod.Terminating():
		return decision{waiting: "the StatefulSet to make a new pod"}
	case pod.Node == "" && (terminating || !missing):
		return decision{waiting: "the scheduler: " + cmp.Or(pod.Trouble, "it has given no reason")}
	case !terminating && !missing:
		return t.placed()
	}
	// A pod that was scheduled at the last moment runs on the old data, and this
	// eviction is what destroys it.
	if hazard := cmp.Or(t.weakPeer(), t.changedClaim()); pod.Node != "" && hazard != "" {
		return decision{waiting: "the other replicas: " + hazard}
	}
	return decision{effects: []effect{t.eviction()}}
}

func (t *turn) verify() decision {
	switch {
	case slices.ContainsFunc(t.move.Drop, t.terminating):
		return t.giveUp("the pod is using a claim that is being deleted")
	case !t.replica.Healthy():
		return decision{waiting: "the pod to be Ready"}
	case slices.Contains(t.move.Fence, t.replica.Node()):
		return t.giveUp("the pod has come back to node " + t.replica.Node())
	}
	return t.enter(stepFinish)
}

func (t *turn) eviction() effect {
	return effect{verb: evict, namespace: t.replica.Pod.Namespace, name: t.replica.Pod.Name, uid: t.replica.Pod.UID}
}
