// Package cluster holds the Snapshot: compact, immutable records of the
// objects that the checks read, and how completely each kind is known.
package cluster

import (
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/types"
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
	// Asked is the time of the request, and Deadline the end of its grace period.
	Asked, Deadline time.Time
	Finalizers      []string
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
	Kind Kind
	Name string
	UID  types.UID
}

// Ref is the address of an object or a workload.
type Ref struct {
	Namespace string
	Kind      Kind
	Name      string
}
