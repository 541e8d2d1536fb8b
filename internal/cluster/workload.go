package cluster

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// Workload is the unit that must stay available.
type Workload struct {
	Ref
	// Address is Ref as a Report gives it.
	Address v1.Workload
	// UID is the controller's; it is empty for pods gathered by label.
	UID types.UID
	// Stateful is false for the controller of pods that keep no data. Only the
	// drain check has anything to say about those.
	Stateful bool
	// Formerly lists the controllers that the workload joins. Waivers, clocks and
	// the gate's causes may be stored under their names.
	Formerly []Former
	// Definition names the system's, if one recognises the whole workload.
	Definition string
	// Resource is nil unless the workload's custom resource is in the Snapshot.
	Resource Record
	// Owner is the status of a custom resource that no definition reads, or nil.
	Owner *OwnerStatus
	// Stopped is true when the resource says that nothing should run, and nothing
	// does. The workload then has no replicas.
	Stopped bool

	// Sets and Pods are in name order. Pods includes those that are leaving
	// after a scale-down.
	Sets []*Set
	Pods []*Pod

	// Desired is how many replicas there should be, and Replicas is those
	// replicas. It lists only the first few missing pods of each set, and is
	// empty for a stateless workload.
	Desired  int
	Replicas []Replica
	// Retired are those of Pods that are down, and that their system no longer counts on.
	Retired []*Pod
	// Groups has each replica once or more.
	Groups []Group

	// CannotSpare has a line for each member that says that the system can spare nobody.
	CannotSpare []string
	// Queries are what Prometheus is asked of the workload.
	Queries []Query

	// Gaps is what the Snapshot lacks of this workload.
	Gaps []Gap

	// places is nil unless the workload has too many replicas to search.
	places map[string]place
}

type place struct {
	replica int
	groups  []*Group
}

// Former is a controller as a workload of its own.
type Former struct {
	Ref
	UID types.UID
}

// Set is a StatefulSet with the pods that it controls.
type Set struct {
	*StatefulSet
	Pods []*Pod
}

// Replica is one place in a workload, filled or not.
type Replica struct {
	// Name is the pod's.
	Name string
	// Pod is nil when the replica is missing.
	Pod *Pod
	// Set is nil outside a StatefulSet, and Ordinal then means nothing.
	Set     *Set
	Ordinal int
	Claims  []string
	// OnDownNode is true when the pod's node is down. The pod may still be marked
	// Ready, as its kubelet is not there to say otherwise.
	OnDownNode bool
	// OnDeletedNode is true of a pod that is still marked Ready though its Node is
	// gone. Kubernetes takes about a minute to delete such a pod.
	OnDeletedNode bool
	// Domain is the rack or zone of a member of a group that can spare one.
	Domain string
	// Settle is how long the pod must have been Ready to be counted on.
	Settle time.Duration
	// CatchUp is how long a member that cannot be asked is taken to need after it turns
	// Ready. Unlike Settle it is a guess, and so holds a drain back but changes no verdict.
	CatchUp time.Duration
	// Reply is nil unless the member has been asked.
	Reply *Reply
	// Unconfirmed is true of a member that answers, and has not since its peers last changed.
	Unconfirmed bool
	// NotServing is why the system says that a Ready pod does not serve, or "".
	NotServing string
	Primary    bool
	// Fixed is true of a primary that nothing replaces while it is away.
	Fixed bool
	// HoldsData is false without a claim, and of a member that only votes or routes.
	HoldsData bool
}

// Part is a kind of knowledge about a workload. Parts combine with |.
type Part uint8

// The parts that a Snapshot can lack.
const (
	PartResource Part = 1 << iota
	PartSets
	PartPods
	PartClaims
	// PartGroups is what says how the replicas stand in for one another.
	PartGroups
	// PartsOfMembers are those without which it is not known who a group's members are.
	PartsOfMembers = PartSets | PartPods | PartGroups
)

// Gap is a part of a workload that is malformed or not in the input.
type Gap struct {
	Part      Part
	Malformed bool
	Detail    string
}

// Healthy reports whether the replica is there and can be counted on.
func (r Replica) Healthy() bool {
	return r.Pod != nil && r.Pod.Healthy() && !r.OnDownNode && !r.OnDeletedNode && r.NotServing == ""
}

// Behind reports whether the member's own word, or its silence, shows that nobody can
// count on it. It may still vote or serve reads, so it is not free to go.
func (r Replica) Behind() bool {
	return r.Reply != nil && (r.Reply.Outcome == v1.OutcomeBehind || r.Reply.Outcome == v1.OutcomeSilent)
}

// KeepsData reports whether the replica has a claim, or data in a hostPath.
func (r Replica) KeepsData() bool {
	return len(r.Claims) > 0 || (r.Pod != nil && len(r.Pod.HostData) > 0)
}

// DescribeTrouble completes "pod x ..." for a replica that is not healthy.
func (r Replica) DescribeTrouble() string {
	switch {
	case r.Pod == nil || !r.Pod.Healthy():
		return r.Pod.DescribeTrouble()
	case r.Behind() && r.Healthy():
		return "is Ready, but " + r.Reply.Why
	case r.OnDownNode:
		return "is still marked Ready, but its node " + r.Node() + " is not Ready"
	case r.OnDeletedNode:
		return "is still marked Ready, but its node " + r.Node() + " has been deleted"
	}
	return "is Ready, but " + r.NotServing
}

// Up reports whether the replica is healthy, and has been for long enough.
func (r Replica) Up(now time.Time) bool {
	return r.Healthy() && !r.Behind() && (r.Settle == 0 || !now.Before(r.Pod.ReadyChanged.Add(r.Settle)))
}

// Node returns the node of the replica's pod, or "".
func (r Replica) Node() string {
	if r.Pod == nil || r.Pod.Finished() {
		return ""
	}
	return r.Pod.Node
}

// Outdated reports whether the pod is on another revision than its set wants.
// The set's currentRevision is no guide: it lags under OnDelete, and equals
// the update revision after a rollback that has not happened yet.
func (r Replica) Outdated() bool {
	if r.Pod == nil || r.Set == nil || r.Set.UpdateRevision == "" {
		return false
	}
	revision := r.Pod.Revision()
	return revision != "" && revision != r.Set.UpdateRevision
}

// Scheduling returns the rules that the replica's next pod will have. A
// current pod is a better guide than the template, as admission adds to it.
func (r Replica) Scheduling() Scheduling {
	switch {
	case r.fromTemplate():
		return r.Set.Scheduling
	case r.Pod != nil:
		return r.Pod.Scheduling
	}
	return Scheduling{}
}

// HasPeerRules reports whether the next pod will have required pod affinity, anti-affinity or topology spread.
func (r Replica) HasPeerRules() bool { return !r.Scheduling().Peers.IsZero() }

// Labels returns the labels that the replica's next pod will have.
func (r Replica) Labels() Labels {
	switch {
	case r.fromTemplate():
		return r.Set.PodLabels
	case r.Pod != nil:
		return r.Pod.Labels
	}
	return ""
}

func (r Replica) fromTemplate() bool {
	return r.Set != nil && (r.Pod == nil || r.Outdated() && !r.Set.HoldsBack(r.Ordinal))
}

// HasClaims reports whether any replica keeps data on a claim.
func (w *Workload) HasClaims() bool {
	return slices.ContainsFunc(w.Replicas, func(r Replica) bool { return len(r.Claims) > 0 })
}

// Running reports whether any pod has started and not ended.
func (w *Workload) Running() bool {
	return slices.ContainsFunc(w.Pods, func(p *Pod) bool { return p.Phase == corev1.PodRunning })
}

// AllReady reports whether every replica is there and every pod is healthy.
func (w *Workload) AllReady() bool {
	return len(w.Pods) >= w.Desired && !slices.ContainsFunc(w.Pods, func(p *Pod) bool { return !p.Healthy() })
}

// Starting reports whether a new pod has not yet been Ready.
func (w *Workload) Starting() bool {
	return slices.ContainsFunc(w.Pods, func(p *Pod) bool { return p.NeverReady })
}

// Lacks reports whether the Snapshot lacks any of these parts.
func (w *Workload) Lacks(parts Part) bool { return w.GapIn(parts) != nil }

// GapIn returns the first gap in any of these parts, or nil.
func (w *Workload) GapIn(parts Part) *Gap {
	if i := slices.IndexFunc(w.Gaps, func(gap Gap) bool { return gap.Part&parts != 0 }); i >= 0 {
		return &w.Gaps[i]
	}
	return nil
}

// Nodes returns the sorted names of the nodes that hold the workload's pods.
func (w *Workload) Nodes() []string { return NodesOf(w.Pods) }

// NodesOf returns the sorted names of the nodes that hold some pods. It is never nil,
// which in an observation would stand for all the nodes of a workload.
func NodesOf(pods []*Pod) []string {
	nodes := []string{}
	for _, pod := range pods {
		if pod.Node != "" && !pod.Finished() {
			nodes = append(nodes, pod.Node)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// LastChange is the latest change to any pod or, with no pods, the creation
// of the newest controller.
func (w *Workload) LastChange() time.Time {
	var last time.Time
	for _, pod := range w.Pods {
		last = Latest(last, pod.LastChange())
	}
	if !last.IsZero() {
		return last
	}
	for _, set := range w.Sets {
		last = Latest(last, set.Created)
	}
	if w.Resource != nil {
		last = Latest(last, w.Resource.Metadata().Created)
	}
	return last
}

// Down returns the replicas that are not healthy.
func Down(replicas []Replica) []Replica {
	var down []Replica
	for _, replica := range replicas {
		if !replica.Healthy() {
			down = append(down, replica)
		}
	}
	return down
}

// index spares a large workload's callers a search for each of its pods.
func (w *Workload) index() {
	const searchable = 16
	if len(w.Replicas) <= searchable {
		return
	}
	w.places = make(map[string]place, len(w.Replicas))
	for i := range w.Replicas {
		w.places[w.Replicas[i].Name] = place{replica: i}
	}
	for i := range w.Groups {
		for _, member := range w.Groups[i].Members {
			at := w.places[member.Name]
			at.groups = append(at.groups, &w.Groups[i])
			w.places[member.Name] = at
		}
	}
}

// Replica returns the replica of this name, or nil.
func (w *Workload) Replica(name string) *Replica {
	if w.places != nil {
		if at, found := w.places[name]; found {
			return &w.Replicas[at.replica]
		}
		return nil
	}
	for i := range w.Replicas {
		if w.Replicas[i].Name == name {
			return &w.Replicas[i]
		}
	}
	return nil
}

// GroupsOf returns the groups that the replica of this name is a member of. The
// caller must not change the result.
func (w *Workload) GroupsOf(name string) []*Group {
	if w.places != nil {
		return w.places[name].groups
	}
	var groups []*Group
	for i := range w.Groups {
		if w.Groups[i].Has(name) {
			groups = append(groups, &w.Groups[i])
		}
	}
	return groups
}
