package lab

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// Load recreates the objects of a YAML or JSON dump, with their status, in a
// cluster without controllers. It adds the namespaces and definitions that they
// need. UIDs, generations and creation times are the server's, and references to
// the first two follow. Pods get loopback addresses. Mutators run after that,
// just before each object is created.
func (c *Cluster) Load(t T, path string, mutators ...func(*unstructured.Unstructured)) {
	t.Helper()
	if c.kubelet != nil {
		t.Fatalf("Load needs a cluster without controllers, which would rewrite the dump")
	}
	l := loader{cluster: c, mutators: mutators, waiting: map[types.UID]*unstructured.Unstructured{}, uids: map[types.UID]types.UID{}}
	objects := Decode(t, string(readFile(t, path)))
	var anonymous []*unstructured.Unstructured
	for _, object := range objects {
		l.prepareFor(t, object)
		if object.GetUID() == "" {
			anonymous = append(anonymous, object)
		} else {
			l.waiting[object.GetUID()] = object
		}
	}
	for _, object := range objects {
		l.newUID(t, object.GetUID())
	}
	for _, object := range anonymous {
		l.load(t, object)
	}
}

type loader struct {
	cluster    *Cluster
	mutators   []func(*unstructured.Unstructured)
	waiting    map[types.UID]*unstructured.Unstructured
	uids       map[types.UID]types.UID
	namespaces []string
}

// prepareFor makes sure that the object's kind is served and its namespace exists.
func (l *loader) prepareFor(t T, object *unstructured.Unstructured) {
	t.Helper()
	kind, namespace := object.GroupVersionKind(), object.GetNamespace()
	if _, err := l.cluster.mapping(kind); meta.IsNoMatchError(err) {
		l.cluster.InstallCRD(t, CRD{Group: kind.Group, Version: kind.Version, Kind: kind.Kind, ClusterScoped: namespace == ""})
	}
	if namespace == "" || slices.Contains(l.namespaces, namespace) {
		return
	}
	l.namespaces = append(l.namespaces, namespace)
	_, err := l.cluster.Client.CoreV1().Namespaces().Create(t.Context(), Namespace(namespace), metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		must(t, err, "create namespace %s", namespace)
	}
}

// newUID returns the UID that replaces old, creating its object first if need
// be. A reference to an object outside the dump stays as it is.
func (l *loader) newUID(t T, old types.UID) types.UID {
	t.Helper()
	if object, found := l.waiting[old]; found {
		delete(l.waiting, old)
		l.load(t, object)
	}
	if uid, found := l.uids[old]; found {
		return uid
	}
	return old
}

func (l *loader) load(t T, dumped *unstructured.Unstructured) {
	t.Helper()
	if dumped.GetKind() == "Namespace" && slices.Contains(l.namespaces, dumped.GetName()) {
		return
	}
	object := dumped.DeepCopy()
	l.remapReferences(t, object)
	resetServerFields(object)
	for _, mutator := range l.mutators {
		mutator(object)
	}
	stored := l.cluster.create(t, object)
	if dumped.GetUID() != "" {
		l.uids[dumped.GetUID()] = stored.GetUID()
	}
	if dumped.GetDeletionTimestamp() != nil {
		err := l.cluster.resourceOf(t, stored).Delete(t.Context(), stored.GetName(), metav1.DeleteOptions{})
		must(t, err, "start deleting %s", stored.GetName())
	}
}

func (l *loader) remapReferences(t T, object *unstructured.Unstructured) {
	t.Helper()
	owners := object.GetOwnerReferences()
	for i := range owners {
		owners[i].UID = l.newUID(t, owners[i].UID)
	}
	object.SetOwnerReferences(owners)
	if claim, found := section(object, "spec")["claimRef"].(map[string]any); found {
		if uid, found := claim["uid"].(string); found {
			claim["uid"] = string(l.newUID(t, types.UID(uid)))
		}
	}
}

func resetServerFields(object *unstructured.Unstructured) {
	spec, status := section(object, "spec"), section(object, "status")
	if observed, found := status["observedGeneration"].(int64); found && object.GetGeneration() > 0 {
		// The new object is generation 1; a status that lagged must still lag.
		status["observedGeneration"] = max(0, 1+observed-object.GetGeneration())
	}
	for _, field := range []string{"uid", "resourceVersion", "generation", "managedFields", "deletionTimestamp", "deletionGracePeriodSeconds"} {
		delete(section(object, "metadata"), field)
	}
	if status["podIP"] != nil || status["podIPs"] != nil {
		status["podIP"] = LoopbackIP()
		delete(status, "podIPs")
	}
	if object.GetKind() == "Service" && spec["clusterIP"] != corev1.ClusterIPNone {
		delete(spec, "clusterIP")
		delete(spec, "clusterIPs")
	}
}

// section returns a top-level map of the object, or nil.
func section(object *unstructured.Unstructured, name string) map[string]any {
	fields, _ := object.Object[name].(map[string]any)
	return fields
}
