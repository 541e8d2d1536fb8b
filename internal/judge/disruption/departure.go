package disruption

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// Certainty is how sure it is that an evicted pod stays away.
type Certainty int

// The certainties, least first.
const (
	ComesBack Certainty = iota
	// MayComeBack needs what cannot be seen: a surge node, or preemption.
	MayComeBack
	// AwaitsOtherNode comes back when another node's drain is over.
	AwaitsOtherNode
	StaysAway
)

// Departure is the eviction of one pod, and what becomes of it.
type Departure struct {
	// Replica is the pod's place just before the eviction.
	cluster.Replica
	Workload *cluster.Workload
	// Budget is the one that counts the pod while it is away, or nil.
	Budget    *Budget
	Successor placement.Candidate
	// From is nil if the node is not known, and the pod then goes nowhere in particular.
	From *cluster.Node
	// Obstacle keeps the successor off every other node, with some Certainty.
	Obstacle  placement.Obstacle
	Certainty Certainty
	// Lacks names what the other nodes have too little of, under NoRoom.
	Lacks string
	// Needs is the stranded pod of a webhook or an operator without which this one is not created.
	Needs *Departure
	// Earlier is true of a pod that was evicted before the drain that waits for it.
	Earlier bool

	// member has the Snapshot's pod, which is nil for a missing replica.
	member Member
	groups []*cluster.Group
	// dependencies are those that the pod serves.
	dependencies []*Dependency
	// closed is a budget that allows no eviction, and opening its operator's way past it.
	closed  *Budget
	opening systems.Opening
	// wanted is false of a pod that no controller will create again under its name.
	wanted bool
	// serves is false of a pod whose eviction takes nothing away.
	serves bool
	// guarded and protected say that Holdpoint's guard, or the pod's own system, may hold it.
	guarded, protected bool
	losses             []Harm
	// begins is how long into the drain the pod is let go.
	begins time.Duration
}

func (d *Departure) key() podKey { return podKey{d.Workload, d.Name} }

// bare reports whether there is a pod, and no controller to create it again.
func (d *Departure) bare() bool { return d.member.Pod != nil && d.member.Bare() }

// stranded reports whether the pod stays Pending for as long as the drain lasts.
func (d *Departure) stranded() bool { return d.Certainty > ComesBack }

// timeToStart is how long the pod last took to turn Ready. One that seems to have
// taken over an hour had most likely been Ready before.
func (d *Departure) timeToStart() time.Duration {
	const usual = time.Minute
	if pod := d.member.Pod; pod != nil && pod.ReadyCondition && pod.StartUp >= 0 && pod.StartUp <= time.Hour {
		return pod.StartUp
	}
	return usual
}

// ends is how long into the drain the pod can be counted on again.
func (d *Departure) ends() time.Duration { return d.isReady() + max(d.Settle, d.CatchUp) }

// isReady is how long into the drain its successor turns Ready.
func (d *Departure) isReady() time.Duration { return d.begins + d.timeToStart() }

// departureOf says which rules apply to a replica's eviction.
func (w *World) departureOf(workload *cluster.Workload, replica cluster.Replica) *Departure {
	v := w.view
	d := &Departure{Replica: w.now(workload, replica), Workload: workload, member: Member{Pod: replica.Pod, Workload: workload}}
	d.Budget, d.serves = v.budgetOfReplica(workload, replica), w.atRest || d.Healthy()
	if d.serves && workload.Stateful && knowsGroups(workload) {
		d.groups = workload.GroupsOf(replica.Name)
		d.guarded, d.protected = w.guarded.of(workload, v.Guards), v.isProtected(workload, replica)
	}
	if d.Budget != nil && d.Budget.isClosed() {
		d.closed, d.opening = d.Budget, v.openingOf(d.Budget, d.member)
	}
	if d.opening == systems.OpensOnSwitchover {
		// The old primary is a replica by the time that it goes.
		d.Budget = v.budgetOfReplicas(workload)
	}
	return d
}

// departureFrom is departureOf for a pod on its node.
func (w *World) departureFrom(m Member) *Departure {
	replica, wanted := m.Replica()
	d := w.departureOf(m.Workload, replica)
	d.wanted, d.From = wanted || !m.Workload.Stateful, w.view.Snapshot.Node(d.Pod.Node)
	d.Successor = w.view.Placement.Successor(m.Namespace, d.Replica)
	if !wanted {
		d.groups = nil
	}
	if d.serves {
		d.dependencies = w.view.dependencies().ofPod[m.Pod]
	}
	if !m.keepsItsPlace() {
		d.Budget, d.closed = nil, nil
	}
	return d
}

// knowsGroups is false of a workload that the checks report as not judged.
func knowsGroups(w *cluster.Workload) bool { return !w.Lacks(cluster.PartsOfMembers) }

// foresee says what would keep a pod from another node if it were the first to leave.
func (w *World) foresee(d *Departure) {
	if d.From != nil && d.wanted {
		w.work++
		w.weigh(d, w.placement.Fit(d.Successor).Outlook())
	}
}

// evict takes a pod off its node, and puts its successor on another if it can.
func (w *World) evict(d *Departure) {
	switch {
	case d.From == nil || !d.wanted:
	case d.bare():
		w.placement.Evict(d.Successor)
		d.Certainty = StaysAway
	default:
		w.place(d)
	}
	if d.wanted && d.From != nil && d.Workload.Stateful {
		d.losses = w.view.losses(d.Workload, d.Replica)
	}
	// The node of a pod that has moved is a guess, unless its volume chose it.
	if w.successors[d.key()] != nil {
		for i := range d.losses {
			d.losses[i].Certain = d.losses[i].Loss.Cause == VolumeOnNode
		}
	}
	w.evicted = append(w.evicted, d)
}

func (w *World) place(d *Departure) {
	w.work++
	outlook := w.placement.Move(d.Successor)
	// Room may be found for it, and the pods that follow must then reckon with it there.
	if w.weigh(d, outlook); outlook.Obstacle == placement.NoRoom && d.stranded() {
		w.placement.Nominate(d.Successor, outlook.Node)
	}
	w.awaitCreators(d)
}

// weigh decides how surely an obstacle keeps a pod away.
func (w *World) weigh(d *Departure, outlook placement.Outlook) {
	v := w.view
	d.Obstacle, d.Certainty = outlook.Obstacle, StaysAway
	switch {
	case d.bare():
	case d.Obstacle == placement.NoObstacle, v.poolGrows(d.Successor, d.From):
		d.Certainty = ComesBack
	case d.Obstacle == placement.NotReady && !v.Nodes.AnyReady:
		// Where no node is Ready, the nodes are manifests without a status.
		d.Certainty = ComesBack
	case d.Obstacle == placement.Cordoned:
		d.Certainty = AwaitsOtherNode
	case d.Obstacle == placement.NoRoom:
		d.Certainty, d.Lacks = MayComeBack, w.placement.Lacking(d.Successor, outlook.Node)
	case d.Obstacle == placement.PodAffinity && d.Successor.Scheduling.Peers.SpanNamespaces:
		// The forecast drains one namespace at a time, and so does not see the pods that it follows move.
		d.Certainty = MayComeBack
	case v.Replaces(d.From) && v.Placement.SuitsNewNode(d.Successor, d.From):
		d.Certainty = MayComeBack
	}
}

// poolGrows reports whether an autoscaler would add a node for a pod that leaves one.
func (v *View) poolGrows(c placement.Candidate, from *cluster.Node) bool {
	return v.Placement.Elastic(c) && v.Placement.SuitsNewNode(c, from)
}

// Foresee says what would keep a pod from another node if it left its own alone.
func (v *View) Foresee(m Member) *Departure {
	w := v.World()
	d := w.departureFrom(m)
	if d.From != nil {
		w.placement.Cordon(d.From)
	}
	w.foresee(d)
	return d
}

// WhyStranded completes "the pod cannot leave its node: ...".
func (v *View) WhyStranded(d *Departure) string {
	if d.bare() {
		return "it has no controller to create it again"
	}
	if d.Needs != nil {
		return fmt.Sprintf("it is not created again without pod %s/%s, which waits for its node", d.Needs.Workload.Namespace, d.Needs.Name)
	}
	switch d.Obstacle {
	case placement.VolumeAffinity:
		confining := slices.DeleteFunc(slices.Clone(d.Claims), func(claim string) bool {
			volume := v.Snapshot.VolumeOf(d.Workload.Namespace, claim)
			return volume == nil || volume.Reach.IsZero()
		})
		return "the volume of claim " + finding.List(confining) + " reaches no other node that suits it"
	case placement.PodAffinity:
		return "required pod affinity keeps it off every other node that it could use"
	case placement.AntiAffinity:
		return "required anti-affinity keeps it off every other node that it could use"
	case placement.HostPort:
		return "a host port that it needs is taken on every other node that it could use"
	case placement.TopologySpread:
		return "its topology spread constraint rules the other nodes out, as a cordoned node still counts as a domain"
	case placement.NotReady:
		return "no other node that it could use is Ready"
	case placement.NoRoom:
		return "no other node that it could use has room for it, for want of " + d.Lacks
	case placement.Cordoned:
		return "the other nodes that it could use are cordoned"
	default:
		return "no other node suits its selectors and tolerations"
	}
}
