package source

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

func (k Kind) convertMeta(o metav1.Object) cluster.Meta {
	meta := cluster.Meta{
		Kind:      k.Name,
		Namespace: shared(o.GetNamespace()),
		Name:      o.GetName(),
		UID:       o.GetUID(),
		Created:   o.GetCreationTimestamp().UTC(),
	}
	if deadline := o.GetDeletionTimestamp(); deadline != nil {
		grace := time.Duration(ptr.Deref(o.GetDeletionGracePeriodSeconds(), 0)) * time.Second
		meta.Deletion = &cluster.Deletion{Asked: deadline.Add(-grace).UTC(), Deadline: deadline.UTC(), Finalizers: o.GetFinalizers()}
	}
	if ref := metav1.GetControllerOfNoCopy(o); ref != nil {
		group := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group
		meta = meta.OwnedBy(cluster.Owner{Kind: cluster.KindOf(group, ref.Kind), Name: ref.Name, UID: ref.UID})
	}
	return meta
}
