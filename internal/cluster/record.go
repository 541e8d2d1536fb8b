// Package cluster holds the Snapshot: compact, immutable records of the
// objects that the checks read, and how completely each kind is known.
package cluster

import (
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/types"
)

// Kind is a Kubernetes kind.
type Kind string

// The kinds that Holdpoint reads.
const (
	KindPod                Kind = "Pod"
	KindStatefulSet        Kind = "StatefulSet"
	KindReplicaSet         Kind = "ReplicaSet"
	KindControllerRevision Kind = "ControllerRevision"
	KindClaim              Kind = "PersistentVolumeClaim"
	KindVolume             Kind = "PersistentVolume"
	KindStorageClass       Kind = "StorageClass"
	KindNode               Kind = "Node"
	KindBudget             Kind = "PodDisruptionBudget"
	KindConfigMap          Kind = "ConfigMap"
	KindInfrastructure     Kind = "Infrastructure"
	KindClusterVersion     Kind = "ClusterVersion"

	KindCassandraCluster    Kind = "CassandraCluster"
	KindCassandraDatacenter Kind = "CassandraDatacenter"
	KindCassandraTask       Kind = "CassandraTask"
	KindZookeeperCluster    Kind = "ZookeeperCluster"
)

// Kinds that Holdpoint knows only as the owners of pods, or makes up.
const (
	KindDeployment Kind = "Deployment"
	KindDaemonSet  Kind = "DaemonSet"
	KindJob        Kind = "Job"
	// KindConfigured is the kind of a workload that the configuration names.
	KindConfigured Kind = "Workload"
)

// System names stateful software whose operator Holdpoint has an adapter for.
type System string

// The systems with adapters.
const (
	Cassandra System = "Cassandra"
	ZooKeeper System = "ZooKeeper"
)

// Record is what is kept of one object. Every record embeds Meta, and none
// changes once it is made. Two records that are deeply equal mean the same,
// so a record leaves out whatever churns without bearing on a check.
type Record interface {
	Metadata() *Meta
}

// Meta identifies an object.
type Meta struct {
	Kind      Kind
	Namespace string
	Name      string
	UID       types.UID
	Created   time.Time
	// Deletion is nil unless the object is being deleted.
	Deletion *Deletion
	// owner is interned: it is as large as all the rest, and siblings share it.
	owner unique.Handle[Owner]
}

// Deletion is a request to delete an object.
type Deletion struct {
	// Asked is the time of the request, not the end of its grace period.
	Asked      time.Time
	Finalizers []string
}

// OwnedBy returns a copy that has this controller.
func (m Meta) OwnedBy(owner Owner) Meta {
	m.owner = unique.Make(owner)
	return m
}

// Owner returns the object's controller.
func (m *Meta) Owner() Owner {
	if m.owner == (unique.Handle[Owner]{}) {
		return Owner{}
	}
	return m.owner.Value()
}

// Metadata makes every struct that embeds Meta a Record.
func (m *Meta) Metadata() *Meta { return m }

// Terminating reports whether the object is being deleted.
func (m *Meta) Terminating() bool { return m.Deletion != nil }

// Deleted returns when deletion was asked for, or zero.
func (m *Meta) Deleted() time.Time {
	if m.Deletion == nil {
		return time.Time{}
	}
	return m.Deletion.Asked
}

// Ref returns the object's address.
func (m *Meta) Ref() Ref { return Ref{Namespace: m.Namespace, Kind: m.Kind, Name: m.Name} }

// OwnerRef returns the address of the object's controller.
func (m *Meta) OwnerRef() Ref {
	owner := m.Owner()
	return Ref{Namespace: m.Namespace, Kind: owner.Kind, Name: owner.Name}
}

// Owner is an object's controller. It is zero when there is none.
type Owner struct {
	Group string
	Kind  Kind
	Name  string
	UID   types.UID
	// System is set when the controller is a resource that has an adapter.
	System System
}

// Is reports whether the controller is this kind of this API group. Other
// projects reuse kind names, StatefulSet and ZookeeperCluster among them.
func (o Owner) Is(group string, kind Kind) bool { return o.Group == group && o.Kind == kind }

// Ref is the address of an object or a workload.
type Ref struct {
	Namespace string
	Kind      Kind
	Name      string
}

// Malformed stands in for an object that could not be converted, which must
// not pass for an object that does not exist.
type Malformed struct {
	Meta
	// System is set when the object is a resource that has an adapter.
	System  System
	Problem string
}

// Resource is an operator's custom resource that controls StatefulSets. The
// adapters define the concrete types.
type Resource interface {
	Record
	System() System
}
