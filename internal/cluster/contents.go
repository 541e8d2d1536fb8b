package cluster

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// contents are the records of one namespace, or those that have none. Snapshots share
// them for as long as none of the records changes.
type contents struct {
	pods    []*Pod
	sets    []*StatefulSet
	claims  []*Claim
	budgets []*Budget
	// spanning are the pods with rules about other namespaces.
	spanning []*Pod
	// others are in the order of their addresses.
	others []Record
	// shared are those of them that are read for other namespaces.
	shared []Record

	claimsByName  map[string]*Claim
	budgetsByName map[string]*Budget
	revisions     map[string]*ControllerRevision
	replicaSets   map[string]*ReplicaSet

	// The rest is of no namespace.
	nodes          []*Node
	volumes        []*Volume
	storageClasses []*StorageClass
	nodesByName    map[string]*Node
	volumesByName  map[string]*Volume
	infrastructure Infrastructure
	upgrading      bool
}

// Shared is a record that the checks may read for other namespaces than its own.
type Shared interface {
	Record
	IsShared() bool
}

// namespaceOf passes over a namespace that a file gives an object which can have none,
// as the API server does.
func namespaceOf(record Record) string {
	switch record.(type) {
	case *Node, *Volume, *StorageClass, *Infrastructure, *Version:
		return metav1.NamespaceNone
	}
	return record.Metadata().Namespace
}

func newContents(records []Record) *contents {
	c := &contents{}
	var revisions []*ControllerRevision
	var replicaSets []*ReplicaSet
	for _, record := range records {
		switch r := record.(type) {
		case *Pod:
			c.pods = append(c.pods, r)
			if r.Scheduling.Peers.SpanNamespaces {
				c.spanning = append(c.spanning, r)
			}
		case *StatefulSet:
			c.sets = append(c.sets, r)
		case *Claim:
			c.claims = append(c.claims, r)
		case *Budget:
			c.budgets = append(c.budgets, r)
		case *ControllerRevision:
			revisions = append(revisions, r)
		case *ReplicaSet:
			replicaSets = append(replicaSets, r)
		case *Node:
			c.nodes = append(c.nodes, r)
		case *Volume:
			c.volumes = append(c.volumes, r)
		case *StorageClass:
			c.storageClasses = append(c.storageClasses, r)
		case *Infrastructure:
			c.infrastructure = *r
		case *Version:
			c.upgrading = c.upgrading || r.Upgrading
		case *Lease:
		default:
			c.others = append(c.others, r)
		}
	}
	slices.SortFunc(c.nodes, func(a, b *Node) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(c.others, func(a, b Record) int { return a.Metadata().Ref().Compare(b.Metadata().Ref()) })
	for _, record := range ofType[Shared](c.others) {
		if record.IsShared() {
			c.shared = append(c.shared, record)
		}
	}
	c.claimsByName, c.revisions, c.replicaSets = indexByName(c.claims), indexByName(revisions), indexByName(replicaSets)
	c.budgetsByName, c.nodesByName, c.volumesByName = indexByName(c.budgets), indexByName(c.nodes), indexByName(c.volumes)
	return c
}

func indexByName[T Record](records []T) map[string]T {
	if len(records) == 0 {
		return nil
	}
	named := make(map[string]T, len(records))
	for _, record := range records {
		named[record.Metadata().Name] = record
	}
	return named
}
