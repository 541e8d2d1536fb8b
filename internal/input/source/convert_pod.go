package source

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// firstStatusWithin is how soon after taking a pod the kubelet first reports
// it unready. A Ready condition that changed later has been True.
const firstStatusWithin = 5 * time.Second

func podConverter(catalog *systems.Catalog) func(cluster.Meta, *corev1.Pod) (cluster.Record, error) {
	return func(meta cluster.Meta, pod *corev1.Pod) (cluster.Record, error) {
		record := convertPod(meta, pod)
		record.Annotations = shared(catalog.ReadAnnotations(pod.Annotations, record.Labels))
		if signs := catalog.HelperSigns(record.Labels, pod.Annotations[systems.SignsAnnotation], func() *corev1.PodSpec { return &pod.Spec }); signs != "" {
			annotations := maps.Collect(record.Annotations.All())
			annotations[systems.SignsAnnotation] = signs
			record.Annotations = cluster.NewLabels(annotations)
		}
		return record, nil
	}
}

func convertPod(meta cluster.Meta, pod *corev1.Pod) *cluster.Pod {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	record := &cluster.Pod{
		Meta:           meta,
		Labels:         shared(cluster.NewLabels(pod.Labels)),
		Image:          firstImage(&pod.Spec),
		ServiceAccount: shared(pod.Spec.ServiceAccountName),
		Node:           shared(pod.Spec.NodeName),
		Phase:          shared(cmp.Or(pod.Status.Phase, corev1.PodPending)),
		Claims:         claimNames(&pod.Spec),
		Requests:       convertResources(resource.PodRequests(pod, resource.PodResourcesOptions{})),
		Mirror:         mirror,
		HostNetwork:    pod.Spec.HostNetwork,
		RunsOnce:       pod.Spec.RestartPolicy == corev1.RestartPolicyNever || pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure,
		Ports:          declaredPorts(&pod.Spec),
		IP:             pod.Status.PodIP,
	}
	// A sidecar's probe says nothing of the server beside it.
	record.LacksReadinessProbe = len(pod.Spec.Containers) > 0 && pod.Spec.Containers[0].ReadinessProbe == nil && len(pod.Spec.ReadinessGates) == 0
	// A DaemonSet's pods never move, and each has an affinity of its own.
	if record.OfDaemonSet() {
		record.Scheduling = cluster.NewScheduling(&corev1.PodSpec{Tolerations: pod.Spec.Tolerations})
		record.Scheduling.Ports = cluster.NewHostPorts(&pod.Spec)
	} else {
		record.Scheduling, record.HostData = cluster.NewScheduling(&pod.Spec), hostData(&pod.Spec)
	}
	readConditions(&pod.Status, record)
	readContainers(&pod.Status, record)
	return record
}

func readConditions(status *corev1.PodStatus, record *cluster.Pod) {
	for _, condition := range status.Conditions {
		holds := condition.Status == corev1.ConditionTrue
		switch {
		case condition.Type == corev1.PodReady:
			record.ReadyCondition, record.ReadyChanged = holds, condition.LastTransitionTime.UTC()
		case condition.Type == corev1.PodScheduled && holds:
			record.Scheduled = condition.LastTransitionTime.UTC()
		case condition.Type == corev1.PodScheduled:
			record.Trouble = cmp.Or(condition.Message, condition.Reason)
		}
	}
	started := cluster.Latest(record.Created, record.Scheduled)
	if status.StartTime != nil {
		started = cluster.Latest(started, status.StartTime.Time)
	}
	record.NeverReady = !record.ReadyCondition && !record.Terminating() && !record.Finished() &&
		(record.Phase == corev1.PodPending || !record.ReadyChanged.After(started.Add(firstStatusWithin)))
}

// readContainers keeps what explains an unready pod. A Ready pod's restarts
// are history, and would only make its record churn.
func readContainers(status *corev1.PodStatus, record *cluster.Pod) {
	if record.ReadyCondition {
		record.StartUp = startUp(status, record)
		return
	}
	for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		record.Restarts = max(record.Restarts, container.RestartCount)
		if waiting := container.State.Waiting; waiting != nil && record.Trouble == "" {
			record.Trouble = waiting.Reason
		}
	}
	record.Trouble = cmp.Or(record.Trouble, status.Reason)
}

// startUp counts from the last restart of a container, if there was one, since
// that is what the Ready condition last changed for.
func startUp(status *corev1.PodStatus, record *cluster.Pod) time.Duration {
	const unknown = -1
	began := cluster.Latest(record.Created, record.Scheduled)
	for _, container := range status.ContainerStatuses {
		switch running := container.State.Running; {
		case container.RestartCount == 0:
		case running == nil || running.StartedAt.IsZero():
			return unknown
		default:
			began = cluster.Latest(began, running.StartedAt.Time)
		}
	}
	if record.ReadyChanged.IsZero() {
		return unknown
	}
	return record.ReadyChanged.Sub(began)
}

func claimNames(spec *corev1.PodSpec) []string {
	var names []string
	for i := range spec.Volumes {
		if claim := spec.Volumes[i].PersistentVolumeClaim; claim != nil {
			names = append(names, claim.ClaimName)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func firstImage(spec *corev1.PodSpec) string {
	if len(spec.Containers) == 0 {
		return ""
	}
	return shared(spec.Containers[0].Image)
}

func declaredPorts(spec *corev1.PodSpec) cluster.Labels {
	ports := map[string]string{}
	for i := range spec.Containers {
		for _, port := range spec.Containers[i].Ports {
			number := strconv.Itoa(int(port.ContainerPort))
			if name := cmp.Or(port.Name, number); ports[name] == "" && cmp.Or(port.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP {
				ports[name] = number
			}
		}
	}
	return shared(cluster.NewLabels(ports))
}

func convertResources(list corev1.ResourceList) cluster.Resources {
	extended := map[string]string{}
	for name, amount := range list {
		if name != corev1.ResourceCPU && name != corev1.ResourceMemory && name != corev1.ResourcePods && !amount.IsZero() {
			extended[string(name)] = strconv.FormatInt(amount.Value(), 10)
		}
	}
	return cluster.Resources{MilliCPU: list.Cpu().MilliValue(), Memory: list.Memory().Value(), Extended: shared(cluster.NewLabels(extended))}
}
