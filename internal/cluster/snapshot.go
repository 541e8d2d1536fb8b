package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Origin says where a Snapshot's records came from.
type Origin struct {
	Coverage Coverage
	// Namespaces is the namespaces that were read; empty means all.
	Namespaces []string
	// FromFiles is true of a dump, which can lack objects that the cluster has.
	FromFiles bool
	// OnlySnapshots is true if all the files are from `holdpoint snapshot`.
	OnlySnapshots bool
	// RecordedAt is the time that a snapshot file or a must-gather gives itself.
	RecordedAt time.Time
	// NewestEvent is the latest past event in a dump: a lower bound on its age.
	NewestEvent time.Time
	// UnreadFiles names the damaged files of a dump that were passed over.
	UnreadFiles []string
	// Interruption is why a live cluster's changes may not be arriving, or "". It is
	// set long before a kind turns stale.
	Interruption string
	// Replies are what the members themselves have said.
	Replies Replies
	// NotKept has, by the name of a definition, the fields that it reads and that a
	// snapshot file is known to have left out.
	NotKept map[string][]string
	// FieldsUnknown is true of a snapshot file that does not say which fields it kept.
	FieldsUnknown bool
}

// Snapshot is the cluster at one moment. Nothing in it may be changed.
type Snapshot struct {
	Origin

	// Nodes are in name order.
	Nodes          []*Node
	Volumes        []*Volume
	StorageClasses []*StorageClass
	// Leases are in order. They are renewed every few seconds, and so are kept apart
	// from the records of their namespaces.
	Leases []*Lease

	// Infrastructure is zero unless the cluster has one.
	Infrastructure Infrastructure
	// Upgrading is true while OpenShift is applying an update.
	Upgrading bool

	contents map[string]*contents
	lists
	nodes      map[string]*Node
	volumes    map[string]*Volume
	podsByNode map[string][]*Pod
	others     []Record
	lacksNodes bool
}

// NewSnapshot indexes records, of which there must be one for each object.
func NewSnapshot(origin Origin, records []Record) *Snapshot {
	byNamespace := map[string][]Record{}
	for _, record := range records {
		namespace := namespaceOf(record)
		byNamespace[namespace] = append(byNamespace[namespace], record)
	}
	return new(Snapshot).Update(origin, byNamespace, records)
}

// noteUnreadable charges a malformed object to its whole kind when there is
// no workload to charge it to.
func (s *Snapshot) noteUnreadable() {
	coverage := Coverage{}
	maps.Copy(coverage, s.Coverage)
	for _, m := range All[*Malformed](s) {
		if !m.OfOneWorkload && coverage.Has(m.Kind) {
			coverage[m.Kind] = KindCoverage{Unreadable, m.Describe()}
		}
	}
	s.Coverage = coverage
}

// noteMissingNodes keeps a dump of some nodes from passing for a small cluster.
// Only a healthy pod is proof, as the others can outlive their node.
func (s *Snapshot) noteMissingNodes() {
	if !s.FromFiles || len(s.Nodes) == 0 {
		return
	}
	var missing []string
	for node, pods := range s.podsByNode {
		if s.nodes[node] == nil && slices.ContainsFunc(pods, (*Pod).Healthy) {
			missing = append(missing, node)
		}
	}
	s.lacksNodes = missing != nil
	if s.lacksNodes && s.Coverage.Has(KindNode) {
		cause := fmt.Sprintf("the input lacks some nodes, such as %s (kubectl get nodes -o yaml)", slices.Min(missing))
		s.Coverage[KindNode] = KindCoverage{NotProvided, cause}
	}
}

// All returns, in order, the records of a type that Snapshot has no list of:
// malformed objects, and the resources of systems.
func All[T Record](s *Snapshot) []T { return ofType[T](s.others) }

func ofType[T Record](records []Record) []T {
	var all []T
	for _, record := range records {
		if typed, ok := record.(T); ok {
			all = append(all, typed)
		}
	}
	return all
}

// Find returns the one of All that has an address. It returns nil for none, and for
// a record of another type, as a malformed one is.
func Find[T Record](s *Snapshot, at Ref) T {
	var record T
	if i, found := slices.BinarySearchFunc(s.others, at, func(r Record, at Ref) int { return r.Metadata().Ref().Compare(at) }); found {
		record, _ = s.others[i].(T)
	}
	return record
}

// KnowsNodes reports whether Nodes is, for all that shows, every node.
func (s *Snapshot) KnowsNodes() bool { return len(s.Nodes) > 0 && !s.lacksNodes }

// NodeDeleted reports whether every node is known, and none has this name.
func (s *Snapshot) NodeDeleted(name string) bool {
	return s.Node(name) == nil && s.KnowsNodes() && s.Coverage.Has(KindNode)
}

// OneNode reports whether the cluster is known to have a single node.
func (s *Snapshot) OneNode() bool { return len(s.Nodes) == 1 && s.KnowsNodes() }

// Node returns the node with this name, or nil.
func (s *Snapshot) Node(name string) *Node { return s.nodes[name] }

// ZoneOf returns the zone of the node with this name, or "".
func (s *Snapshot) ZoneOf(name string) string {
	if node := s.Node(name); node != nil {
		return node.Zone()
	}
	return ""
}

// Claim returns the claim with this name, or nil.
func (s *Snapshot) Claim(namespace, name string) *Claim { return s.in(namespace).claimsByName[name] }

// Budget returns the budget with this name, or nil.
func (s *Snapshot) Budget(namespace, name string) *Budget { return s.in(namespace).budgetsByName[name] }

// VolumeOf returns the volume that the named claim is bound to, or nil.
func (s *Snapshot) VolumeOf(namespace, claim string) *Volume {
	if c := s.Claim(namespace, claim); c != nil {
		return s.volumes[c.Volume]
	}
	return nil
}

// in never returns nil.
func (s *Snapshot) in(namespace string) *contents {
	if c := s.contents[namespace]; c != nil {
		return c
	}
	return &contents{}
}

// PodsOn returns the unfinished pods of a node, in no order.
func (s *Snapshot) PodsOn(node string) []*Pod { return s.podsByNode[node] }

// ReplicaSetOf returns the ReplicaSet that controls a pod, or nil.
func (s *Snapshot) ReplicaSetOf(pod *Pod) *ReplicaSet {
	if set := s.in(pod.Namespace).replicaSets[pod.Owner().Name]; set != nil && set.UID == pod.Owner().UID {
		return set
	}
	return nil
}

// RevisionCreated returns when a set's update revision was made, or zero.
func (s *Snapshot) RevisionCreated(set *StatefulSet) time.Time {
	if revision := s.in(set.Namespace).revisions[set.UpdateRevision]; revision != nil {
		return revision.Created
	}
	return time.Time{}
}

// Compare orders addresses by namespace, name and kind.
func (r Ref) Compare(other Ref) int {
	if r.Namespace != other.Namespace {
		return cmp.Compare(r.Namespace, other.Namespace)
	}
	return cmp.Or(cmp.Compare(r.Name, other.Name), cmp.Compare(r.Kind, other.Kind))
}
