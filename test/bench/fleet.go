package main

import (
	"fmt"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/holdpoint/holdpoint/test/lab"
)

const (
	replicasPerSet        = 3
	replicasPerDeployment = 10
	// One StatefulSet in sickEvery has all its replicas on one node.
	sickEvery = 100
	// fleetMark is in every namespace, node and volume name, so that a dump can
	// be multiplied by replacing it.
	fleetMark = "fleet"
	// namespaceLabel marks a volume with the namespace of its claim.
	namespaceLabel = "example.com/namespace"
)

// fleet describes a cluster. Each StatefulSet has claims, volumes, a revision
// and a budget; half of them have local volumes, and a third anti-affinity.
type fleet struct {
	nodes, namespaces, sets, deployments int
	started                              time.Time
}

// newFleet keeps the proportions of 200 nodes and 1,000 StatefulSets to 10,000 pods.
func newFleet(pods int, started time.Time) fleet {
	return fleet{
		nodes: max(pods/50, replicasPerSet), namespaces: max(pods/100, 1),
		sets: pods / 10, deployments: pods * 7 / 10 / replicasPerDeployment, started: started,
	}
}

func (f fleet) pods() int { return f.sets*replicasPerSet + f.deployments*replicasPerDeployment }

// creator stores an object and gives it its UID.
type creator func(runtime.Object)

// base creates what the workloads stand on.
func (f fleet) base(create creator) {
	create(lab.StorageClass())
	for i := range f.namespaces {
		create(lab.Namespace(f.namespace(i)))
	}
	for i := range f.nodes {
		create(lab.Node(f.node(i), f.zone(i), func(node *corev1.Node) {
			node.Labels[corev1.LabelInstanceTypeStable] = "m6i.4xlarge"
			for image := range 25 {
				names := []string{fmt.Sprintf("example.com/app-%d@sha256:%064x", image, image), fmt.Sprintf("example.com/app-%d:1", image)}
				node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: names, SizeBytes: 1 << 27})
			}
		}))
	}
}

func (f fleet) workloads() int { return f.sets + f.deployments }

// workload creates one workload. Calls are independent of each other.
func (f fleet) workload(i int, create creator) {
	if i < f.sets {
		f.statefulSet(i, create)
	} else {
		f.deployment(i-f.sets, create)
	}
}

func (f fleet) namespace(i int) string { return fmt.Sprintf("%s-team-%d", fleetMark, i%f.namespaces) }
func (f fleet) node(i int) string      { return fmt.Sprintf("%s-node-%d", fleetMark, i%f.nodes) }
func (f fleet) zone(node int) string   { return fmt.Sprintf("zone-%d", node%f.nodes%3) }

func setName(i int) string        { return fmt.Sprintf("db-%d", i) }
func deploymentName(i int) string { return fmt.Sprintf("web-%d", i) }
func isSick(set int) bool         { return set%sickEvery == sickEvery-1 }

const templateHash = "7d9f8b6c54"

func statelessPodName(deployment, replica int) string {
	return fmt.Sprintf("%s-%s-%05d", deploymentName(deployment), templateHash, replica)
}

func (f fleet) statefulSet(i int, create creator) {
	namespace, name := f.namespace(i), setName(i)
	revision := name + "-" + templateHash
	set := lab.StatefulSet(namespace, name, replicasPerSet, func(set *appsv1.StatefulSet) {
		set.Spec.Template = podTemplate(name)
		if i%3 == 0 && !isSick(i) {
			set.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: set.Spec.Selector, TopologyKey: corev1.LabelHostname}},
			}}
		}
		set.Status = appsv1.StatefulSetStatus{
			ObservedGeneration: 1, CurrentRevision: revision, UpdateRevision: revision,
			Replicas: replicasPerSet, ReadyReplicas: replicasPerSet, AvailableReplicas: replicasPerSet,
			CurrentReplicas: replicasPerSet, UpdatedReplicas: replicasPerSet,
		}
	}, lab.Claims("data"))
	create(set)
	owner := []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))}
	create(&appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: revision, OwnerReferences: owner},
		Data:       runtime.RawExtension{Object: &corev1.PodTemplate{Template: set.Spec.Template}},
		Revision:   1,
	})
	create(lab.Budget(namespace, name, 1, func(budget *policyv1.PodDisruptionBudget) {
		budget.Status = policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: 1, DisruptionsAllowed: 1, ExpectedPods: replicasPerSet, CurrentHealthy: replicasPerSet, DesiredHealthy: replicasPerSet - 1,
		}
	}))
	for ordinal := range replicasPerSet {
		node := i*replicasPerSet + ordinal
		if isSick(i) {
			node = i
		}
		pod := f.pod(namespace, fmt.Sprintf("%s-%d", name, ordinal), node, &set.Spec.Template, owner)
		pod.Labels[appsv1.StatefulSetRevisionLabel] = revision
		pod.Labels[appsv1.StatefulSetPodNameLabel] = pod.Name
		claim := f.claim(set, "data-"+pod.Name, node, i%2 == 0, create)
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "data", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
		}})
		create(pod)
	}
}

// claim creates a claim with its volume, and returns its name.
func (f fleet) claim(set *appsv1.StatefulSet, name string, node int, local bool, create creator) string {
	volume := lab.ZonalVolume(set.Namespace+"-"+name, f.zone(node))
	if local {
		volume = lab.LocalVolume(volume.Name, f.node(node))
	}
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: name, Labels: set.Spec.Selector.MatchLabels},
		Spec:       set.Spec.VolumeClaimTemplates[0].Spec,
		Status:     corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
	}
	claim.Spec.VolumeName = volume.Name
	create(claim)
	volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: name, UID: claim.UID}
	volume.Labels = map[string]string{namespaceLabel: claim.Namespace}
	volume.Status.Phase = corev1.VolumeBound
	create(volume)
	return name
}

func (f fleet) deployment(i int, create creator) {
	name := deploymentName(i)
	template := podTemplate(name)
	template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = templateHash
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace(i), Name: name + "-" + templateHash, OwnerReferences: []metav1.OwnerReference{
			{APIVersion: "apps/v1", Kind: "Deployment", Name: name, UID: "deployment", Controller: new(true)},
		}},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: new(int32(replicasPerDeployment)), Template: template,
			Selector: &metav1.LabelSelector{MatchLabels: map[string]string{lab.AppLabel: name}},
		},
		Status: appsv1.ReplicaSetStatus{Replicas: replicasPerDeployment, ReadyReplicas: replicasPerDeployment},
	}
	create(set)
	owner := []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
	for replica := range replicasPerDeployment {
		create(f.pod(set.Namespace, statelessPodName(i, replica), i*replicasPerDeployment+replica, &template, owner))
	}
}

func (f fleet) pod(namespace, name string, node int, template *corev1.PodTemplateSpec, owner []metav1.OwnerReference) *corev1.Pod {
	return lab.Pod(namespace, name, "", func(pod *corev1.Pod) {
		pod.Labels, pod.Annotations, pod.OwnerReferences = maps.Clone(template.Labels), template.Annotations, owner
		pod.Spec = *template.Spec.DeepCopy()
		pod.Spec.NodeName = f.node(node)
	}, lab.Running(lab.PodState{}, f.started))
}

// podTemplate gives pods the bulk of real ones: 6 to 8 KB with managedFields.
func podTemplate(app string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels: map[string]string{
				lab.AppLabel: app, "app.kubernetes.io/instance": app, "app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/version": "1.4.2",
			},
			Annotations: map[string]string{"checksum/config": fmt.Sprintf("%064x", app), "prometheus.io/scrape": "true"},
		},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{container("main", 8080, 10), container("sidecar", 9090, 3)},
			Volumes: []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
				ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: app}},
			}}},
		},
	}
}

func container(name string, port int32, settings int) corev1.Container {
	size := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: resource.MustParse("128Mi")}
	c := corev1.Container{
		Name: name, Image: "example.com/" + name + ":1.4.2",
		Args:           []string{"--config=/etc/app/config.yaml", "--log-level=info"},
		Ports:          []corev1.ContainerPort{{Name: name, ContainerPort: port}},
		Resources:      corev1.ResourceRequirements{Requests: size, Limits: size},
		VolumeMounts:   []corev1.VolumeMount{{Name: "config", MountPath: "/etc/app"}},
		ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"/bin/ready"}}}},
	}
	for i := range settings {
		c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprintf("APP_SETTING_%d", i), Value: "a value of an ordinary length"})
	}
	return c
}
