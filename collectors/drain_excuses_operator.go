package collectors

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// How long a pod may stay on a cordoned node, unless its definition says. A
// cordon starts a switchover within seconds; the rest wait for an eviction, and
// then for a restart or a copy.
const (
	switchoverWithin = 30 * time.Second
	departureWithin  = 20 * time.Minute
)

// operatorActs reports whether the operator that the excuse counts on is alive
// and has not been told to leave the workload alone.
func (e excuse) operatorActs() bool {
	w := e.blocked.pods[0].Workload
	operator, system := e.Health.OperatorOf(e.Definition(), w.Namespace), e.Health.Of(w)
	switch {
	case operator.Dead:
		e.blocked.why += ", and the operator that would get the pod past it is not running"
		e.blocked.evidence, e.blocked.remedy = append(e.blocked.evidence, operator.Evidence...), reviveRemedy(operator)
		e.blocked.since = cluster.Latest(e.blocked.since, operator.Since)
	case system != nil && system.Paused():
		e.blocked.why += ", and the operator that would get the pod past it is paused"
		e.blocked.evidence, e.blocked.remedy = append(e.blocked.evidence, system.Work.Evidence...), stateRemedy(system, system.Work)
	default:
		return true
	}
	e.blocked.followsFrom = []v1.Reason{finding.NotReconciled}
	return false
}

// leavesInTime is false once a pod has outstayed a cordon, which shows that the
// excuse has failed, whatever any status says.
func (e excuse) leavesInTime() bool {
	late := slices.DeleteFunc(slices.Clone(e.blocked.pods), func(m disruption.Member) bool { return !e.hasOutstayedCordon(m) })
	if len(late) == 0 {
		return true
	}
	first := late[0]
	e.blocked.pods = late
	e.blocked.why += fmt.Sprintf(", and pod %s is still there after the cordon, waiting until %s", first.Name, e.Until)
	if cordoned := disruption.DrainingSince(e.Snapshot.Node(first.Node)); !cordoned.IsZero() {
		e.blocked.since = cordoned
		e.blocked.evidence = append(e.blocked.evidence, fmt.Sprintf("node %s was cordoned at %s", first.Node, cordoned.UTC().Format(time.RFC3339)))
	}
	e.blocked.hold = v1.NotHeld
	e.useRemedy()
	return false
}

func (e excuse) hasOutstayedCordon(m disruption.Member) bool {
	node := e.Snapshot.Node(m.Node)
	if node == nil || !placement.Draining(node) || m.Terminating() {
		return false
	}
	isSwitchover, within := e.OpensOn == systems.OpensOnSwitchover, departureWithin
	if isSwitchover {
		within = switchoverWithin
	}
	cordoned := disruption.DrainingSince(node)
	// With no time to go by, the cordon may be a moment old and the eviction still
	// to come. Only a switchover needs no eviction.
	if cordoned.IsZero() {
		return isSwitchover
	}
	return e.Now.Sub(cordoned) > cmp.Or(time.Duration(e.Within), within)
}

// leavesAsReplica reports whether the old primary can be evicted after the switchover.
func (e excuse) leavesAsReplica() bool {
	replicas, deadlock := e.DeadlockAfterSwitchover(e.blocked.pods[0])
	if deadlock == nil {
		return true
	}
	*e.blocked = *e.blockedByDeadlock(budget{replicas}, deadlock)
	e.blocked.why = "the primary becomes a replica at the switchover, and " + e.blocked.why
	return false
}
