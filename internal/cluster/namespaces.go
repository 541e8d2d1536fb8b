package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Namespace is read for the labels by which webhooks select it.
type Namespace struct {
	Meta
	Labels Labels
}

// Namespace returns the namespace with this name, or nil.
func (s *Snapshot) Namespace(name string) *Namespace {
	compare := func(record Record, at Ref) int { return record.Metadata().Ref().Compare(at) }
	i, found := slices.BinarySearchFunc(s.others, Ref{Kind: KindNamespace, Name: name}, compare)
	if !found {
		return nil
	}
	// A malformed one is of another type.
	namespace, _ := s.others[i].(*Namespace)
	return namespace
}

// MissingNamespaces returns, in order, the namespaces that have a Bound
// PersistentVolume but no pod, StatefulSet or PersistentVolumeClaim in a dump.
// A must-gather has every volume, but only the platform's own namespaces.
//
// A live cluster lacks none: there, such a volume is about to be Released.
func (s *Snapshot) MissingNamespaces() []string {
	if !s.FromFiles {
		return nil
	}
	missing := map[string]bool{}
	for _, volume := range s.Volumes {
		namespace := volume.ClaimedBy.Namespace
		wasAskedFor := len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, namespace)
		if volume.Phase == corev1.VolumeBound && namespace != "" && wasAskedFor {
			missing[namespace] = true
		}
	}
	for _, pod := range s.Pods {
		delete(missing, pod.Namespace)
	}
	for _, set := range s.StatefulSets {
		delete(missing, set.Namespace)
	}
	for _, claim := range s.Claims {
		delete(missing, claim.Namespace)
	}
	return slices.Sorted(maps.Keys(missing))
}
