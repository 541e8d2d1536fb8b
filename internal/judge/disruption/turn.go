package disruption

import (
	"cmp"
	"slices"
	"strings"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// OwnDrain says that Holdpoint evicts the pods itself, each in its [Turn], and so
// protects every workload as the guard would.
type OwnDrain struct {
	// Force lets pods without a controller go.
	Force bool
	// Upgrade is the name that finished nodes carry. It is empty for a drain.
	Upgrade string
	// NewestNode is when the newest node was created, as the upgrade first began.
	NewestNode time.Time
}

// Joined reports whether a node came after the upgrade began, as a replacement does.
func (o *OwnDrain) Joined(node *cluster.Node) bool {
	return o != nil && o.Upgrade != "" && node.Created.After(o.NewestNode)
}

// PassesOver reports whether the upgrade has nothing left to run on a node.
func (o *OwnDrain) PassesOver(node *cluster.Node) bool {
	return o.Joined(node) || o != nil && o.Upgrade != "" && node.Annotations.Get(cluster.UpgradedAnnotation) == o.Upgrade
}

// Turn is a pod's place in the drain of its node.
type Turn struct {
	Member
	// Waits completes "pod x ...". It is empty if the pod may be evicted now.
	Waits string
	// FailsOver is true of a primary whose place another member will take.
	FailsOver bool
	rank      rank
}

// rank orders the pods of one node. None goes while one of a lower rank is left.
type rank int

const (
	// Pods that can move go first, so that those that cannot are down for the shortest time.
	moves rank = iota
	// The only pod of a webhook or an operator must first see the others created again.
	movesAndCreates
	waitsForNode
	waitsAndCreates
	// A storage system lets its own pod go only once no other uses its volumes.
	servesVolumes
)

// Turns orders the pods of a node that was cordoned at some time, and says which may go now.
func (v *View) Turns(node string, cordoned time.Time) []Turn {
	var turns []Turn
	for _, m := range v.residents()[node] {
		replica, wanted := m.Replica()
		failsOver := wanted && replica.Healthy() && replica.Primary && v.CauseOfDowntime(m.Workload, replica) == ""
		turns = append(turns, Turn{Member: m, FailsOver: failsOver, rank: v.rankOf(m)})
	}
	// A primary that goes after its replicas fails over once.
	slices.SortStableFunc(turns, func(a, b Turn) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), FirstIf(!a.FailsOver, !b.FailsOver))
	})
	for i := range turns {
		switch turn := &turns[i]; {
		case turn.Terminating():
			turn.Waits = "is terminating"
		case turn.rank > turns[0].rank:
			turn.Waits = "goes after pod " + turns[0].Namespace + "/" + turns[0].Name
		default:
			turn.Waits = v.whyItWaits(turn, cordoned)
		}
	}
	return turns
}

// FirstIf orders what a condition holds of before what it does not.
func FirstIf(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (v *View) rankOf(m Member) rank {
	d, creates := v.Foresee(m), v.IsOnlyCreator(m.Pod)
	switch {
	case d.opening == systems.OpensOnHandover:
		return servesVolumes
	case m.Terminating(), !d.stranded() && !creates:
		return moves
	case !d.stranded():
		return movesAndCreates
	case !creates:
		return waitsForNode
	}
	return waitsAndCreates
}

func (v *View) whyItWaits(turn *Turn, cordoned time.Time) string {
	w := turn.Workload
	// Evicting a member that is down costs nothing, and may be its cure.
	if replica := w.Replica(turn.Name); replica == nil || !replica.Healthy() {
		return ""
	}
	if turn.FailsOver && v.switchesOver(w) && v.Now.Sub(cordoned) < switchoverWithin {
		return "is the primary, and its operator is given time to switch over"
	}
	if !v.Guardable(w) {
		return ""
	}
	if gap := w.GapIn(cluster.PartsOfMembers); gap != nil {
		return "cannot be judged: " + gap.Detail
	}
	if wait := v.MayEvict(w, turn.Name); wait != nil && v.WaitsForPeers(w) {
		return "must wait: " + strings.Join(wait.Lines(), "; ")
	}
	if objection := v.Objection(w, turn.Name); objection != nil {
		return "must wait: " + objection.Why
	}
	return ""
}

// switchesOver reports whether a workload's operator moves its primary off a cordoned node.
func (v *View) switchesOver(w *cluster.Workload) bool {
	system := v.Health.Of(w)
	return system != nil && slices.ContainsFunc(system.Definition.Budgets, func(b systems.Budget) bool { return b.OpensOn == systems.OpensOnSwitchover })
}

// Down says how a workload fails its clients at present, going by its pods, or returns "".
func (v *View) Down(w *cluster.Workload) v1.CostKind {
	if !w.Stateful && !slices.ContainsFunc(w.Pods, (*cluster.Pod).Healthy) {
		return v1.CostDowntime
	}
	if slices.ContainsFunc(w.Replicas, func(r cluster.Replica) bool { return !r.Healthy() && v.CauseOfDowntime(w, r) != "" }) {
		return v1.CostDowntime
	}
	if slices.ContainsFunc(w.Groups, func(g cluster.Group) bool { return !g.UpWithout(g.Down) }) {
		return v1.CostOutage
	}
	return ""
}
