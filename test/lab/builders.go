package lab

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	// ClassName is the storage class that the builders' claims and volumes use.
	ClassName = "lab"
	// AppLabel holds the name of a built StatefulSet on its pods.
	AppLabel = "app"
)

func mutate[O any](object *O, mutators []func(*O)) *O {
	for _, mutator := range mutators {
		mutator(object)
	}
	return object
}

// Namespace builds a namespace.
func Namespace(name string, mutators ...func(*corev1.Namespace)) *corev1.Namespace {
	return mutate(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, mutators)
}

// Node builds a roomy, Ready node. An empty zone leaves out the label.
func Node(name, zone string, mutators ...func(*corev1.Node)) *corev1.Node {
	labels := map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux"}
	if zone != "" {
		labels[corev1.LabelTopologyZone] = zone
	}
	room := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("16"),
		corev1.ResourceMemory: resource.MustParse("64Gi"),
		corev1.ResourcePods:   resource.MustParse("110"),
	}
	return mutate(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Status: corev1.NodeStatus{
			Capacity:    room,
			Allocatable: room.DeepCopy(),
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}},
		},
	}, mutators)
}

// Pod builds a bare pod on a node; an empty node leaves it to the scheduler.
// Without controllers, [Running] gives it a status.
func Pod(namespace, name, node string, mutators ...func(*corev1.Pod)) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: podSpec()}
	pod.Spec.NodeName = node
	return mutate(pod, mutators)
}

func podSpec() corev1.PodSpec {
	return corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "example.com/app:1", ReadinessProbe: &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}},
	}}}}
}

// StatefulSet builds a StatefulSet whose pods carry [AppLabel] and start in
// parallel. It has no volumes unless given [Claims].
func StatefulSet(namespace, name string, replicas int32, mutators ...func(*appsv1.StatefulSet)) *appsv1.StatefulSet {
	return mutate(&appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: appsv1.StatefulSetSpec{
			Replicas:            &replicas,
			ServiceName:         name,
			PodManagementPolicy: appsv1.ParallelPodManagement,
			Selector:            appSelector(name),
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{AppLabel: name}},
				Spec:       podSpec(),
			},
		},
	}, mutators)
}

func appSelector(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{AppLabel: name}}
}

// Claims gives a [StatefulSet] a mounted claim template for each name.
func Claims(names ...string) func(*appsv1.StatefulSet) {
	return func(set *appsv1.StatefulSet) {
		container := &set.Spec.Template.Spec.Containers[0]
		for _, name := range names {
			container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/" + name})
			set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, corev1.PersistentVolumeClaim{
				ObjectMeta: metav1.ObjectMeta{Name: name},
				Spec: corev1.PersistentVolumeClaimSpec{
					StorageClassName: new(ClassName),
					AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
					Resources:        corev1.VolumeResourceRequirements{Requests: volumeSize()},
				},
			})
		}
	}
}

func volumeSize() corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
}

// StorageClass builds the class [ClassName]. It provisions nothing: the
// scheduler binds its claims to volumes made beforehand.
func StorageClass(mutators ...func(*storagev1.StorageClass)) *storagev1.StorageClass {
	return mutate(&storagev1.StorageClass{
		ObjectMeta:        metav1.ObjectMeta{Name: ClassName},
		Provisioner:       "kubernetes.io/no-provisioner",
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}, mutators)
}

// LocalVolume builds a volume that only one node can use. A released volume is
// never bound again, so each move needs a spare.
func LocalVolume(name, node string, mutators ...func(*corev1.PersistentVolume)) *corev1.PersistentVolume {
	source := corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/mnt/" + name}}
	return mutate(volume(name, source, corev1.LabelHostname, node), mutators)
}

// ZonalVolume builds a CSI volume that any node of one zone can use.
func ZonalVolume(name, zone string, mutators ...func(*corev1.PersistentVolume)) *corev1.PersistentVolume {
	source := corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: name}}
	return mutate(volume(name, source, corev1.LabelTopologyZone, zone), mutators)
}

func volume(name string, source corev1.PersistentVolumeSource, label, value string) *corev1.PersistentVolume {
	pinned := corev1.NodeSelectorRequirement{Key: label, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName:       ClassName,
			Capacity:               volumeSize(),
			AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			PersistentVolumeSource: source,
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{pinned}}},
			}},
		},
	}
}

// Budget builds a disruption budget over the [StatefulSet] of the same name.
func Budget(namespace, name string, maxUnavailable int32, mutators ...func(*policyv1.PodDisruptionBudget)) *policyv1.PodDisruptionBudget {
	return mutate(&policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:       appSelector(name),
			MaxUnavailable: new(intstr.FromInt32(maxUnavailable)),
		},
	}, mutators)
}
