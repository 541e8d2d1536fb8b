package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Each pod is imagined, so there are limits to how many.
const maxReplicas, maxPods = 1000, 50_000

// revision stands for the hash of every pod template.
const revision = "imagined"

// family is the pods that one manifest would give.
type family struct {
	*Object
	// pods have no node yet. A DaemonSet has one, which stands for that of each node.
	pods []*corev1.Pod
	// claims are those that a StatefulSet would create.
	claims []*corev1.PersistentVolumeClaim
}

// families does what the controllers would, and keeps the controllers' own records.
func (w *world) families() ([]*family, error) {
	sizes, err := w.set.autoscaledSizes()
	if err != nil {
		return nil, err
	}
	var families []*family
	total := 0
	for _, o := range w.set.Objects {
		f := &family{Object: o}
		switch {
		case runsPods(o.Kind):
			err = w.control(f, sizes)
		case o.Kind == cluster.KindPod:
			var pod *corev1.Pod
			if pod, err = decode[corev1.Pod](o); err == nil {
				w.admit(&pod.Spec)
				f.pods = append(f.pods, w.podOf(&corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}, o.Namespace, o.Name))
			}
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		if total += len(f.pods); total > maxPods {
			return nil, o.fault(fmt.Sprintf("with it the manifests pass the limit of %d pods; lint them in parts", maxPods))
		}
		families = append(families, f)
	}
	return families, nil
}

// autoscaledSizes returns the least that each autoscaler leaves.
func (s *Set) autoscaledSizes() (map[cluster.Ref]int32, error) {
	sizes := map[cluster.Ref]int32{}
	for _, o := range s.Objects {
		if o.Kind != kindAutoscaler {
			continue
		}
		// Every version has these two fields.
		autoscaler, err := decode[autoscalingv1.HorizontalPodAutoscaler](o)
		if err != nil {
			return nil, err
		}
		target := autoscaler.Spec.ScaleTargetRef
		sizes[cluster.Ref{Namespace: o.Namespace, Kind: cluster.KindOf(appsv1.GroupName, target.Kind), Name: target.Name}] = ptr.Deref(autoscaler.Spec.MinReplicas, 1)
	}
	return sizes, nil
}

// control reads every controller as a StatefulSet, whose fields include those that matter of the others.
func (w *world) control(f *family, sizes map[cluster.Ref]int32) error {
	set, err := decode[appsv1.StatefulSet](f.Object)
	if err != nil {
		return err
	}
	size, isAutoscaled := sizes[f.Ref]
	if !isAutoscaled {
		size = ptr.Deref(set.Spec.Replicas, 1)
	}
	if size < 0 || size > maxReplicas {
		return f.fault(fmt.Sprintf("it has %d replicas, and the limit is from 0 to %d", size, maxReplicas))
	}
	set.Spec.Replicas = &size
	w.stamp(&set.ObjectMeta, f.Kind)
	w.admit(&set.Spec.Template.Spec)
	w.retire(f.Ref)
	if f.Kind == cluster.KindStatefulSet {
		return w.statefulSet(f, set)
	}
	owner, labels := controlledBy(set, f.Kind), map[string]string{}
	if f.Kind != kindDaemonSet {
		replicaSet := &appsv1.ReplicaSet{ObjectMeta: set.ObjectMeta, Spec: appsv1.ReplicaSetSpec{Replicas: &size}}
		if f.Kind == cluster.KindDeployment {
			replicaSet.ObjectMeta = metav1.ObjectMeta{Namespace: set.Namespace, Name: set.Name + "-" + revision, OwnerReferences: owner}
			w.stamp(&replicaSet.ObjectMeta, cluster.KindReplicaSet)
			owner, labels[appsv1.DefaultDeploymentUniqueLabelKey] = controlledBy(replicaSet, cluster.KindReplicaSet), revision
		}
		w.keep(cluster.KindReplicaSet, replicaSet)
	}
	for i := range size {
		pod := w.podOf(&set.Spec.Template, set.Namespace, fmt.Sprintf("%s-%d", owner[0].Name, i))
		pod.OwnerReferences, f.pods = owner, append(f.pods, pod)
		maps.Copy(pod.Labels, labels)
	}
	return nil
}

func (w *world) statefulSet(f *family, set *appsv1.StatefulSet) error {
	size := *set.Spec.Replicas
	set.Status = appsv1.StatefulSetStatus{
		ObservedGeneration: set.Generation, Replicas: size, ReadyReplicas: size, AvailableReplicas: size, CurrentRevision: revision, UpdateRevision: revision,
	}
	if malformed, is := w.keep(cluster.KindStatefulSet, set).(*cluster.Malformed); is {
		return f.fault(malformed.Problem)
	}
	first := int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	for ordinal := first; ordinal < first+int(size); ordinal++ {
		pod := w.podOf(&set.Spec.Template, set.Namespace, fmt.Sprintf("%s-%d", set.Name, ordinal))
		pod.OwnerReferences, f.pods = controlledBy(set, cluster.KindStatefulSet), append(f.pods, pod)
		maps.Copy(pod.Labels, map[string]string{
			appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: strconv.Itoa(ordinal), appsv1.StatefulSetRevisionLabel: revision,
		})
		for _, claim := range set.Spec.VolumeClaimTemplates {
			volume := corev1.Volume{Name: claim.Name}
			claim.Namespace, claim.Name, claim.Labels = set.Namespace, claim.Name+"-"+pod.Name, set.Spec.Selector.MatchLabels
			volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}
			// The claim takes the place of a volume of its name.
			pod.Spec.Volumes = slices.DeleteFunc(slices.Clone(pod.Spec.Volumes), func(v corev1.Volume) bool { return v.Name == volume.Name })
			pod.Spec.Volumes, f.claims = append(pod.Spec.Volumes, volume), append(f.claims, &claim)
		}
	}
	return nil
}

func controlledBy(controller metav1.Object, kind cluster.Kind) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(controller, schema.GroupVersionKind{Group: kind.Group(), Version: "v1", Kind: kind.Name()})}
}

func (w *world) podOf(template *corev1.PodTemplateSpec, namespace, name string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{}, Annotations: template.Annotations}, Spec: template.Spec}
	maps.Copy(pod.Labels, template.Labels)
	w.stamp(&pod.ObjectMeta, cluster.KindPod)
	return pod
}

// stamp gives an object what the API server would. One that exists keeps its UID.
func (w *world) stamp(meta *metav1.ObjectMeta, kind cluster.Kind) {
	meta.UID, meta.Generation, meta.CreationTimestamp = types.UID(fmt.Sprint(kind, "/", meta.Namespace, "/", meta.Name)), 1, metav1.NewTime(w.installed)
	if existing := w.records[cluster.Ref{Namespace: meta.Namespace, Kind: kind, Name: meta.Name}]; existing != nil {
		meta.UID = existing.Metadata().UID
	}
}

// admit applies those of the API server's defaults that bear on scheduling.
func (w *world) admit(spec *corev1.PodSpec) {
	for i := range spec.Containers {
		container := &spec.Containers[i]
		if limits := container.Resources.Limits; limits != nil {
			requests := maps.Clone(limits)
			maps.Copy(requests, container.Resources.Requests)
			container.Resources.Requests = requests
		}
		for j := range container.Ports {
			if port := &container.Ports[j]; spec.HostNetwork && port.HostPort == 0 {
				port.HostPort = port.ContainerPort
			}
		}
	}
	if w.isInvented {
		w.keepOnlyZones(spec)
	}
}
