// Package source makes Snapshots, from a live cluster or from files. Both go
// through the same conversion, so they give the same findings.
package source

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// Scope is what to read.
type Scope struct {
	// Namespaces is empty for all.
	Namespaces []string
	// Kinds is empty for all.
	Kinds []cluster.Kind
	// ConfigMaps picks the few ConfigMaps that are worth watching.
	ConfigMaps []Selection
	// Systems is nil for the built-in definitions.
	Systems *systems.Catalog
}

// Catalog returns the definitions that say which custom resources to read.
func (s Scope) Catalog() *systems.Catalog { return cmp.Or(s.Systems, systems.Builtin()) }

// Selection narrows a list or a watch. An empty field narrows nothing.
type Selection struct {
	Namespace, Name, LabelSelector string
}

// Selections returns the requests that together read a kind within the scope.
func (s Scope) Selections(kind Kind) []Selection {
	picks := []Selection{{}}
	if kind.Name == cluster.KindConfigMap {
		picks = append(slices.Clip(s.ConfigMaps), Selection{LabelSelector: systems.ServerConfigSelector})
	}
	if kind.Name == cluster.KindLease {
		picks = leaseSelections(s.Catalog())
	}
	var selections []Selection
	for _, pick := range picks {
		if !kind.Namespaced || pick.Namespace != "" || len(s.Namespaces) == 0 {
			selections = append(selections, pick)
			continue
		}
		for _, namespace := range s.Namespaces {
			pick.Namespace = namespace
			selections = append(selections, pick)
		}
	}
	return selections
}

// Kind is how to fetch and convert one kind of object.
type Kind struct {
	Name       cluster.Kind
	Resource   schema.GroupVersionResource
	Namespaced bool
	// Custom kinds come from a CustomResourceDefinition that may be absent.
	Custom bool

	// asksFirst is true of a kind that the roles of earlier releases do not grant.
	asksFirst bool
	// ofOwners is true of a kind whose status is read by convention.
	ofOwners bool
	catalog  *systems.Catalog
	// newObject is set for built-in kinds, and convertJSON for custom ones.
	newObject     func() object
	convertObject func(cluster.Meta, object) (cluster.Record, error)
	convertJSON   func(cluster.Meta, []byte) (cluster.Record, error)
}

type object interface {
	metav1.Object
	runtime.Object
}

// Kinds returns the kinds within a scope.
func Kinds(scope Scope) []Kind {
	const namespaced, clusterWide = true, false
	core, apps, admission := corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion, admissionv1.SchemeGroupVersion
	openshift := schema.GroupVersion{Group: "config.openshift.io", Version: "v1"}
	catalog := scope.Catalog()
	kinds := []Kind{
		builtin(cluster.KindPod, core.WithResource("pods"), namespaced, podConverter(catalog)),
		builtin(cluster.KindStatefulSet, apps.WithResource("statefulsets"), namespaced, statefulSetConverter(catalog)),
		builtin(cluster.KindReplicaSet, apps.WithResource("replicasets"), namespaced, convertReplicaSet),
		builtin(cluster.KindControllerRevision, apps.WithResource("controllerrevisions"), namespaced, convertRevision),
		builtin(cluster.KindClaim, core.WithResource("persistentvolumeclaims"), namespaced, convertClaim),
		builtin(cluster.KindBudget, policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"), namespaced, convertBudget),
		builtin(cluster.KindVolume, core.WithResource("persistentvolumes"), clusterWide, convertVolume),
		builtin(cluster.KindStorageClass, storagev1.SchemeGroupVersion.WithResource("storageclasses"), clusterWide, convertStorageClass),
		builtin(cluster.KindCSINode, storagev1.SchemeGroupVersion.WithResource("csinodes"), clusterWide, convertCSINode),
		builtin(cluster.KindNode, core.WithResource("nodes"), clusterWide, convertNode),
		builtin(cluster.KindNamespace, core.WithResource("namespaces"), clusterWide, convertNamespace),
		builtin(cluster.KindValidatingWebhooks, admission.WithResource("validatingwebhookconfigurations"), clusterWide, convertValidatingWebhooks),
		builtin(cluster.KindMutatingWebhooks, admission.WithResource("mutatingwebhookconfigurations"), clusterWide, convertMutatingWebhooks),
		builtin(cluster.KindService, core.WithResource("services"), namespaced, convertService),
		optional(cluster.KindAPIService, "apiservices", convertAPIService),
		optional(cluster.KindMachineConfigPool, "machineconfigpools", convertMachineConfigPool),
		optional(cluster.KindAPIRequestCount, "apirequestcounts", convertAPIRequestCount),
		configMapKind(),
		leaseKind(),
		{Name: cluster.KindInfrastructure, Resource: openshift.WithResource("infrastructures"), Custom: true, convertJSON: convertInfrastructure},
		{Name: cluster.KindClusterVersion, Resource: openshift.WithResource("clusterversions"), Custom: true, convertJSON: convertClusterVersion},
	}
	for _, resource := range catalog.Resources() {
		kinds = append(kinds, Kind{
			Name: resource.GroupKind(), Resource: resource.GroupVersionResource(), Namespaced: true, Custom: true, convertJSON: resource.Convert,
		})
	}
	for i := range kinds {
		kinds[i].catalog = catalog
	}
	return slices.DeleteFunc(kinds, func(kind Kind) bool {
		return len(scope.Kinds) > 0 && !slices.Contains(scope.Kinds, kind.Name)
	})
}

// optional describes a cluster-wide kind without which a check is only partial.
func optional(name cluster.Kind, resource string, convert func(cluster.Meta, []byte) (cluster.Record, error)) Kind {
	return Kind{
		Name: name, Resource: schema.GroupVersionResource{Group: name.Group(), Version: "v1", Resource: resource},
		Custom: true, asksFirst: true, convertJSON: convert,
	}
}

// builtin describes a kind that has a Go type. convert may return a nil
// record for an object that no check cares about.
func builtin[T any, P interface {
	*T
	object
}](name cluster.Kind, resource schema.GroupVersionResource, namespaced bool, convert func(cluster.Meta, P) (cluster.Record, error),
) Kind {
	return Kind{
		Name: name, Resource: resource, Namespaced: namespaced,
		newObject: func() object { return P(new(T)) },
		convertObject: func(meta cluster.Meta, o object) (cluster.Record, error) {
			typed, ok := o.(P)
			if !ok {
				return nil, fmt.Errorf("the API server sent a %T", o)
			}
			return convert(meta, typed)
		},
	}
}

// GroupKind returns the kind with its API group.
func (k Kind) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: k.Resource.Group, Kind: k.Name.Name()}
}

// FromJSON converts an object from a file. It returns a cluster.Malformed for
// one that cannot be read, and nil for one that no check cares about.
func (k Kind) FromJSON(data []byte) cluster.Record {
	record := k.fromWholeJSON(data)
	if _, malformed := record.(*cluster.Malformed); malformed {
		return k.fromFieldsRead(data)
	}
	return record
}

func (k Kind) fromWholeJSON(data []byte) cluster.Record {
	if k.Custom {
		meta, err := k.decodeMeta(data)
		if err != nil {
			return k.malformed(meta, err)
		}
		return k.recordOrMalformed(meta, func() (cluster.Record, error) { return k.convertJSON(meta, data) })
	}
	decoded := k.newObject()
	if err := kjson.Unmarshal(data, decoded); err != nil {
		meta, _ := k.decodeMeta(data)
		return k.malformed(meta, err)
	}
	return k.FromObject(decoded)
}

// FromObject converts an object from the API server, as FromJSON does.
func (k Kind) FromObject(o object) cluster.Record {
	meta := k.convertMeta(o)
	if custom, ok := o.(*unstructured.Unstructured); ok && k.convertJSON != nil {
		data, err := custom.MarshalJSON()
		if err != nil {
			return k.malformed(meta, err)
		}
		return k.FromJSON(data)
	}
	return k.recordOrMalformed(meta, func() (cluster.Record, error) { return k.convertObject(meta, o) })
}

// decodeMeta returns as much of the metadata as can be read.
func (k Kind) decodeMeta(data []byte) (cluster.Meta, error) {
	var partial metav1.PartialObjectMetadata
	err := json.Unmarshal(data, &partial)
	return k.convertMeta(&partial), err
}

// recordOrMalformed survives a panic. Every replica reads the same objects, so
// one tenant's would take them all down.
func (k Kind) recordOrMalformed(meta cluster.Meta, convert func() (cluster.Record, error)) (record cluster.Record) {
	defer func() {
		if cause := recover(); cause != nil {
			record = k.malformed(meta, fmt.Errorf("a bug in Holdpoint stopped its reading: %v", cause))
		}
	}()
	record, err := convert()
	if err != nil {
		return k.malformed(meta, err)
	}
	return record
}

func (k Kind) malformed(meta cluster.Meta, err error) cluster.Record {
	ofOneWorkload := k.Name == cluster.KindPod || k.Name == cluster.KindStatefulSet || k.ofOwners || k.catalog.OfResource(k.Name) != nil
	return &cluster.Malformed{Meta: meta, OfOneWorkload: ofOneWorkload, Problem: cluster.DescribeDecodeError(err)}
}
