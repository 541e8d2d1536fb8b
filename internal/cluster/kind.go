package cluster

import (
	"slices"
	"strings"
)

// Kind is a Kubernetes kind with its API group, written as kubectl takes it:
// "StatefulSet.apps", or "Pod" in the core group. Projects reuse one another's
// kind names, so the name alone identifies nothing.
type Kind string

// The kinds that Holdpoint reads whichever systems are defined.
const (
	KindPod                Kind = "Pod"
	KindStatefulSet        Kind = "StatefulSet.apps"
	KindReplicaSet         Kind = "ReplicaSet.apps"
	KindControllerRevision Kind = "ControllerRevision.apps"
	KindClaim              Kind = "PersistentVolumeClaim"
	KindVolume             Kind = "PersistentVolume"
	KindStorageClass       Kind = "StorageClass.storage.k8s.io"
	KindCSINode            Kind = "CSINode.storage.k8s.io"
	KindNode               Kind = "Node"
	KindBudget             Kind = "PodDisruptionBudget.policy"
	KindService            Kind = "Service"
	KindAPIService         Kind = "APIService.apiregistration.k8s.io"
	KindMachineConfigPool  Kind = "MachineConfigPool.machineconfiguration.openshift.io"
	KindAPIRequestCount    Kind = "APIRequestCount.apiserver.openshift.io"
	KindNamespace          Kind = "Namespace"
	KindConfigMap          Kind = "ConfigMap"
	KindValidatingWebhooks Kind = "ValidatingWebhookConfiguration.admissionregistration.k8s.io"
	KindMutatingWebhooks   Kind = "MutatingWebhookConfiguration.admissionregistration.k8s.io"
	KindInfrastructure     Kind = "Infrastructure.config.openshift.io"
	KindClusterVersion     Kind = "ClusterVersion.config.openshift.io"
)

// Kinds that only workloads have.
const (
	KindDeployment Kind = "Deployment.apps"
	// KindWorkload is the kind of a workload that no one object stands for.
	KindWorkload Kind = "Workload"
)

// KindOf returns the kind of a name in an API group.
func KindOf(group, name string) Kind {
	if group == "" {
		return Kind(name)
	}
	return Kind(name + "." + group)
}

// Name returns the kind without its API group.
func (k Kind) Name() string {
	name, _, _ := strings.Cut(string(k), ".")
	return name
}

// Group returns the kind's API group.
func (k Kind) Group() string {
	_, group, _ := strings.Cut(string(k), ".")
	return group
}

// IsCustom reports whether the kind is of a group that is not Kubernetes' own.
// The groups of the built-in controllers, such as apps, have no dot.
func (k Kind) IsCustom() bool { return strings.Contains(k.Group(), ".") }

// IsPlatforms reports whether the kind's group is one that Holdpoint reads in its own way.
func (k Kind) IsPlatforms() bool {
	return strings.HasSuffix(k.Group(), ".k8s.io") || slices.Contains([]string{KindInfrastructure.Group(), KindMachineConfigPool.Group(), KindAPIRequestCount.Group()}, k.Group())
}

// ForKubectl returns the word that names the kind, and no other, in a command.
func (k Kind) ForKubectl() string {
	if !k.IsCustom() {
		return strings.ToLower(k.Name())
	}
	return strings.ToLower(string(k))
}
