// Package operators is what the adapters of operators have in common. Each
// operator has a package of its own below this one.
package operators

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Adapter turns one kind of custom resource into records.
type Adapter struct {
	Kind cluster.Kind
	// Resource has the version that the adapter was written for. Whichever
	// version the API server serves is read.
	Resource schema.GroupVersionResource
	// System is set for a resource that controls StatefulSets. Its records
	// must be a cluster.Resource.
	System cluster.System

	// Convert reads the resource's JSON. An error, which should name the field,
	// makes the record a cluster.Malformed.
	Convert func(meta cluster.Meta, object []byte) (cluster.Record, error)
	// Describe, if set, completes the record of a StatefulSet that such a
	// resource controls.
	Describe func(object *appsv1.StatefulSet, record *cluster.StatefulSet)
}
