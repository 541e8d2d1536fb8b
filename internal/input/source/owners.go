package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// maxOwnerKinds bounds the requests that tenants can cause by naming owners.
const maxOwnerKinds = 50

// Owners gathers the custom resources that own a stateful workload, and that no
// definition reads.
type Owners struct {
	catalog *systems.Catalog
	uids    map[types.UID]cluster.Kind
}

// NewOwners returns an empty set.
func NewOwners(scope Scope) *Owners {
	return &Owners{catalog: scope.Catalog(), uids: map[types.UID]cluster.Kind{}}
}

// Note adds the owner of a StatefulSet, or of a pod that has a claim. The record may be nil.
func (o *Owners) Note(record cluster.Record) {
	pod, isPod := record.(*cluster.Pod)
	_, isSet := record.(*cluster.StatefulSet)
	if !isSet && (!isPod || len(pod.Claims) == 0) {
		return
	}
	owner := record.Metadata().Owner()
	if owner.Kind.IsCustom() && o.uids[owner.UID] == "" && (isSet || !o.catalog.IsTask(pod)) && o.catalog.ReadsByConvention(owner.Kind) {
		o.uids[owner.UID] = owner.Kind
	}
}

// Has reports whether an object is one of the owners.
func (o *Owners) Has(meta *cluster.Meta) bool { return o.uids[meta.UID] == meta.Kind }

// Kinds returns the kinds of the owners. Where the API serves them is yet to be found out.
func (o *Owners) Kinds() []Kind {
	names := slices.Compact(slices.Sorted(maps.Values(o.uids)))
	kinds := make([]Kind, min(len(names), maxOwnerKinds))
	for i := range kinds {
		kinds[i] = ownerKind(names[i], o.catalog)
	}
	return kinds
}

func ownerKind(name cluster.Kind, catalog *systems.Catalog) Kind {
	return Kind{
		Name: name, Resource: schema.GroupVersionResource{Group: name.Group()}, Namespaced: true, Custom: true, ofOwners: true, catalog: catalog,
		convertJSON: func(meta cluster.Meta, data []byte) (cluster.Record, error) {
			return systems.ReadOwner(meta, data), nil
		},
	}
}

func ownersAmong(scope Scope, records []cluster.Record) *Owners {
	owners := NewOwners(scope)
	for _, record := range records {
		owners.Note(record)
	}
	return owners
}

// notGrantedError is a kind that these credentials may not read, as the API server has said when asked.
type notGrantedError struct {
	resource schema.GroupResource
	remedy   string
}

func (e *notGrantedError) Error() string {
	return fmt.Sprintf("forbidden to list %s; %s", e.resource, e.remedy)
}

// locateOwners asks before it reads: no role grants these kinds unless somebody has
// added them, and a refusal should not look like an intrusion in the audit log.
func (a *API) locateOwners(ctx context.Context, kind Kind, scope Scope) (Kind, error) {
	resource, err := a.serving(ctx, kind.Resource, func(r metav1.APIResource) bool {
		return r.Kind == kind.Name.Name() && !strings.Contains(r.Name, "/")
	})
	if err != nil {
		return kind, err
	}
	kind.Resource, kind.Namespaced = schema.GroupVersionResource{Group: resource.Group, Version: resource.Version, Resource: resource.Name}, resource.Namespaced
	for _, selection := range scope.Selections(kind) {
		if allowed, err := a.mayList(ctx, kind, selection.Namespace); !allowed {
			name := kind.Resource.GroupResource()
			return kind, cmp.Or[error](err, &notGrantedError{name, "the chart grants that with --set 'rbac.owners={" + name.String() + "}'"})
		}
	}
	return kind, nil
}
