// Package relocate works out which replica of a badly spread workload should
// move, where to, and at what cost. It changes nothing: the spread check quotes
// a plan, `holdpoint rebalance` prints it and gate/rebalance carries it out.
package relocate

import (
	"cmp"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// Move is the plan for one replica.
type Move struct {
	Pod string `json:"pod"`
	// From is the node that the replica is on or is tied to, if there is one.
	From string `json:"from,omitempty"`
	// To is the first few nodes that could take the pod. It is empty, without
	// an Obstacle, when an autoscaler has to add one.
	To []string `json:"to,omitempty"`
	// Fence is the nodes that would not improve the spread. Moves may share the slice.
	Fence []string `json:"fence,omitempty"`
	// Drop is the claims whose volumes cannot follow.
	Drop []Loss `json:"drop,omitempty"`
	// Obstacle says why Holdpoint cannot make this move. It is a lasting fact
	// about the workload or the nodes; Hazard has the passing ones.
	Obstacle string `json:"obstacle,omitempty"`

	Replica cluster.Replica `json:"-"`
	// Claims are the replica's own, which its StatefulSet can make anew.
	Claims []*cluster.Claim `json:"-"`

	workload *cluster.Workload
	// wayOut says what to do about the Obstacle. It is empty when the move would
	// help, and is only not Holdpoint's to make.
	wayOut finding.Remedy
	// keepData says how to do without the Drop, if there is a way.
	keepData finding.Remedy
}

// Loss is a claim that a move deletes.
type Loss struct {
	Claim   string                               `json:"claim"`
	UID     types.UID                            `json:"uid"`
	Volume  string                               `json:"volume"`
	Reclaim corev1.PersistentVolumeReclaimPolicy `json:"reclaimPolicy,omitempty"`
}

// Planner plans moves in one Snapshot. It is not safe for concurrent use.
type Planner struct {
	view     *disruption.View
	snapshot *cluster.Snapshot
	index    *placement.Index
	storage  func() *placement.Storage

	lastMembership *membership
}

// New returns a Planner for the cluster that a View describes.
func New(view *disruption.View) *Planner {
	return &Planner{view: view, snapshot: view.Snapshot, index: view.Placement, storage: sync.OnceValue(view.Placement.Storage)}
}

// Moves returns a move, possible or not, for each replica that is badly
// placed. The one that should go comes first.
func (p *Planner) Moves(w *cluster.Workload) []Move {
	var moves []Move
	crowded := p.index.Crowded(w)
	for _, replica := range w.Replicas {
		if !crowded[replica.Name] && !p.displaced(w, replica) {
			continue
		}
		m := p.MoveFrom(w, replica, p.index.Home(w.Namespace, replica))
		if !crowded[replica.Name] && m.Obstacle == "" && m.Drop == nil {
			m.Obstacle, m.wayOut = "its volumes are not what keeps it from a node", m.askScheduler()
		}
		moves = append(moves, m)
	}
	slices.SortStableFunc(moves, func(a, b Move) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), b.born().Compare(a.born()), cmp.Compare(b.Replica.Ordinal, a.Replica.Ordinal))
	})
	return moves
}

// Best returns the move to advise: the first that is possible or, if none is,
// the first. It returns false when no replica is badly placed.
func (p *Planner) Best(w *cluster.Workload) (Move, bool) {
	moves := p.Moves(w)
	if moves == nil {
		return Move{}, false
	}
	// While one replica is down, no other may be disturbed.
	if i := slices.IndexFunc(moves, func(m Move) bool { return m.Obstacle == "" }); i > 0 && moves[0].Replica.Healthy() {
		return moves[i], true
	}
	return moves[0], true
}

// rank puts first a replica that is down already, then one that loses nothing,
// and the primary last.
func (m *Move) rank() int {
	switch {
	case !m.Replica.Healthy():
		return 0
	case m.Obstacle == "" && m.Drop == nil:
		return 1
	case !m.Replica.Primary:
		return 2
	}
	return 3
}

// born dates the replica's oldest data.
func (m *Move) born() time.Time {
	var born time.Time
	for _, claim := range m.Claims {
		born = cluster.Earliest(born, claim.Created)
	}
	return born
}

// displaced reports whether a replica that has volumes has no node, or one that
// anti-affinity will deny to its next pod.
func (p *Planner) displaced(w *cluster.Workload, replica cluster.Replica) bool {
	c := p.index.Successor(w.Namespace, replica)
	if replica.Pod == nil || c.Volumes == nil {
		return false
	}
	if replica.Pod.Unscheduled() {
		return true
	}
	node := p.snapshot.Node(replica.Node())
	return node != nil && !c.Scheduling.Peers.IsZero() && p.index.Fit(c).Meets(placement.AntiAffinity, node)
}
