package disruption

import (
	"cmp"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// LossCause is why a replica would not come back from an upgrade, or not with its data.
type LossCause int

// The causes.
const (
	// ClaimDeleted is a claim that only its pod keeps in existence.
	ClaimDeleted LossCause = iota
	// VolumeDeleted is a volume that is being deleted, which CSI attaches nowhere again.
	VolumeDeleted
	// VolumeOnNode is a volume on a machine that the upgrade replaces.
	VolumeOnNode
	// HostPathOnNode is a folder of a machine that the upgrade replaces.
	HostPathOnNode
	NoController
	// NoSuitableNode is a pod whose selectors and tolerations allow no node.
	NoSuitableNode
	// VolumesOutOfReach is a pod whose volumes reach no node that suits it.
	VolumesOutOfReach
	// NamedNodesReplaced is a pod that asks by name for machines that the upgrade replaces.
	NamedNodesReplaced
	// SpreadBars is a pod that its own topology spread constraint keeps off every node.
	SpreadBars
	// Displaced is a pod whose peers may come to take every place that it is allowed.
	Displaced
	// LeftBehind is a pod whose required affinity is for pods that go where it cannot follow.
	LeftBehind
	// EmptyPrimary is a fixed primary without a volume, whose replicas copy it when it
	// comes back empty.
	EmptyPrimary
)

// Loss is one reason why a replica or its data would not come back.
type Loss struct {
	Cause   LossCause
	Replica cluster.Replica
	// Node is the one whose drain or replacement brings it about.
	Node string
	// Claim and Volume are set for the causes about them. Volume is nil if the
	// Snapshot lacks it.
	Claim  *cluster.Claim
	Volume *cluster.Volume
	// Path is the hostPath.
	Path string
}

// losses returns all that an upgrade would cost a replica for good, whatever its peers do.
func (v *View) losses(w *cluster.Workload, replica cluster.Replica) []Harm {
	losses := v.lostWithNode(w, replica)
	// Once a pod is on its way out, a drain has nothing left to bring about.
	if replica.Node() == "" || replica.Pod.Terminating() {
		return losses
	}
	// A pod whose data is on its machine asks for that machine because of the data.
	if losses == nil && v.namesOnlyReplacedNodes(replica) {
		losses = append(losses, lossOf(w, replica, Loss{Cause: NamedNodesReplaced}))
	}
	losses = append(losses, v.lostWithPod(w, replica)...)
	if cause, lost := v.whyNoReturn(w, replica); lost {
		losses = append(losses, v.pendingForGood(w, replica, cause))
	}
	if replica.Fixed && !replica.KeepsData() && slices.ContainsFunc(w.GroupsOf(replica.Name), (*cluster.Group).KeepsData) {
		losses = append(losses, lossOf(w, replica, Loss{Cause: EmptyPrimary}))
	}
	return losses
}

// pendingForGood is only possible if an autoscaler may add a node that the pod can use.
func (v *View) pendingForGood(w *cluster.Workload, replica cluster.Replica, cause LossCause) Harm {
	h, node := lossOf(w, replica, Loss{Cause: cause}), v.Snapshot.Node(replica.Node())
	mayGetNode := cause != NoController && node != nil && platform.Grows(node) && v.Placement.SuitsNewNode(v.Placement.Successor(w.Namespace, replica), node)
	h.Certain = !mayGetNode
	return h
}

func lossOf(w *cluster.Workload, replica cluster.Replica, loss Loss) Harm {
	loss.Replica, loss.Node = replica, cmp.Or(loss.Node, replica.Node())
	return Harm{Kind: v1.CostLost, Cause: NoReturn, Certain: true, Workload: w, Nodes: []string{loss.Node}, Loss: &loss}
}

func (v *View) namesOnlyReplacedNodes(replica cluster.Replica) bool {
	if !v.Replaces(v.Snapshot.Node(replica.Node())) {
		return false
	}
	rules := replica.Scheduling().Nodes
	isKept := func(node *cluster.Node) bool { return !v.Replaces(node) }
	return v.Placement.EligibleByName(rules) && !slices.ContainsFunc(v.Placement.Eligible(rules).Nodes(), isKept)
}

func (v *View) lostWithPod(w *cluster.Workload, replica cluster.Replica) []Harm {
	var losses []Harm
	for _, name := range replica.Claims {
		loss := Loss{Claim: v.Snapshot.Claim(w.Namespace, name), Volume: v.Snapshot.VolumeOf(w.Namespace, name)}
		switch {
		case loss.Claim != nil && loss.Claim.Terminating():
			loss.Cause = ClaimDeleted
		case loss.Volume != nil && loss.Volume.Terminating():
			loss.Cause = VolumeDeleted
		default:
			continue
		}
		losses = append(losses, lossOf(w, replica, loss))
	}
	return losses
}

func (v *View) lostWithNode(w *cluster.Workload, replica cluster.Replica) []Harm {
	node := v.Placement.Home(w.Namespace, replica)
	if node == "" || !v.Replaces(v.Snapshot.Node(node)) {
		return nil
	}
	var losses []Harm
	for _, name := range replica.Claims {
		if volume := v.Snapshot.VolumeOf(w.Namespace, name); volume != nil && v.Placement.TiedToNode(volume) {
			losses = append(losses, lossOf(w, replica, Loss{Cause: VolumeOnNode, Node: node, Claim: v.Snapshot.Claim(w.Namespace, name), Volume: volume}))
		}
	}
	if replica.Node() != "" && v.keepsDataInHostPath(w, replica) {
		for _, path := range replica.Pod.HostData {
			losses = append(losses, lossOf(w, replica, Loss{Cause: HostPathOnNode, Node: node, Path: path}))
		}
	}
	return losses
}

func (v *View) keepsDataInHostPath(w *cluster.Workload, replica cluster.Replica) bool {
	if len(replica.Pod.HostData) == 0 {
		return false
	}
	definition := v.Systems.Named(w.Definition)
	return len(replica.Claims) == 0 || definition == nil || !definition.Claims.HoldAllData
}

// whyNoReturn looks only at what lasts: a node that is full, cordoned or down
// may take the pod later.
func (v *View) whyNoReturn(w *cluster.Workload, replica cluster.Replica) (cause LossCause, lost bool) {
	if replica.Pod.Owner().Kind == "" {
		return NoController, true
	}
	if !v.Snapshot.KnowsNodes() {
		return 0, false
	}
	eligible := v.Placement.Eligible(replica.Scheduling().Nodes)
	if eligible.Len() == 0 {
		return NoSuitableNode, true
	}
	// Nearly every pod can return to its own node, which is the cheapest to ask about.
	successor := v.Placement.Successor(w.Namespace, replica)
	return VolumesOutOfReach, !v.Placement.HasHome(successor, replica.Node()) && v.Placement.CountHomes(successor) == 0
}

// afterRestart returns the harm to a workload whose pods do not come back as they were, or none.
// It is only possible: the owner may not care about the data, and may have the keys at hand.
func (v *View) afterRestart(w *cluster.Workload) []Harm {
	definition := v.Systems.Named(w.Definition)
	for _, set := range w.Sets {
		switch {
		case set.Replicas == 0:
		case definition != nil && definition.StaysSealed(v.Snapshot, set):
			return []Harm{{Kind: v1.CostOutage, Cause: Sealed, Workload: w}}
		case len(set.ClaimTemplates) == 0 && systems.IsDatabaseInEmptyDir(set) && !slices.ContainsFunc(w.Replicas, cluster.Replica.KeepsData):
			return []Harm{{Kind: v1.CostLost, Cause: Emptied, Workload: w}}
		}
	}
	return nil
}
