package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Namespace is read for the labels by which webhooks select it.
type Namespace struct {
	Meta
	Labels Labels
}

// Namespace returns the namespace with this name, or nil.
func (s *Snapshot) Namespace(name string) *Namespace {
	return Find[*Namespace](s, Ref{Kind: KindNamespace, Name: name})
}

// SeesEveryNamespace reports whether a namespace without pods in the input has
// none in the cluster. A dump is taken to be of every namespace if it has the pods
// of the one in which the cluster's DNS runs.
func (s *Snapshot) SeesEveryNamespace() bool {
	hasClusterDNS := len(s.PodsIn(metav1.NamespaceSystem))+len(s.PodsIn("openshift-dns")) > 0
	return len(s.Namespaces) == 0 && (!s.FromFiles || hasClusterDNS)
}

// Sees reports whether the input would have a namespace's pods, if it had any.
func (s *Snapshot) Sees(namespace string) bool {
	return slices.Contains(s.Namespaces, namespace) || s.SeesEveryNamespace()
}

// MissingNamespaces returns, in order, the namespaces that keep data on a Bound
// volume, and whose pods a dump lacks. A must-gather has every volume, and may
// have every claim, but only the pods of the platform or of one product.
//
// A live cluster lacks none: there, a volume without a claim is about to be
// Released, and a claim without a pod is one that nothing uses.
func (s *Snapshot) MissingNamespaces() []string {
	if !s.FromFiles {
		return nil
	}
	missing := map[string]bool{}
	for _, volume := range s.Volumes {
		if namespace := volume.ClaimedBy.Namespace; volume.Phase == corev1.VolumeBound && namespace != "" {
			missing[namespace] = len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, namespace)
		}
	}
	usesClaim := func(pod *Pod) bool { return len(pod.Claims) > 0 }
	hasAllPods := len(s.Namespaces) > 0 || s.SeesEveryNamespace() || (s.OnlySnapshots && slices.ContainsFunc(s.Pods(), usesClaim))
	for _, claim := range s.Claims() {
		if hasAllPods || claim.Phase == corev1.ClaimBound {
			missing[claim.Namespace] = !hasAllPods
		}
	}
	for _, pod := range s.Pods() {
		delete(missing, pod.Namespace)
	}
	for _, set := range s.StatefulSets() {
		delete(missing, set.Namespace)
	}
	// A database that hibernates has its claims and their owner, and no pod.
	owners := map[types.UID]bool{}
	for _, record := range s.others {
		owners[record.Metadata().UID] = true
	}
	for _, claim := range s.Claims() {
		if owner := claim.Owner().UID; owner != "" && owners[owner] {
			delete(missing, claim.Namespace)
		}
	}
	maps.DeleteFunc(missing, func(_ string, isMissing bool) bool { return !isMissing })
	return slices.Sorted(maps.Keys(missing))
}
