package allowlist

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/cassoperator/imageconfig"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// mask names the fields of an object that are kept, each with the mask for its
// value. A nil mask keeps a value whole. The mask of a list applies to each
// element.
//
// Masks list what the checks read rather than what looks secret, so that a
// field that nobody thought of is left out and not let out.
type mask map[string]mask

// whole keeps the fields in a space-separated list.
func whole(names string) mask {
	m := mask{}
	for name := range strings.FieldsSeq(names) {
		m[name] = nil
	}
	return m
}

func (m mask) and(other mask) mask {
	both := maps.Clone(m)
	maps.Copy(both, other)
	return both
}

func metadataMask(annotations ...string) mask {
	return whole(`name namespace uid resourceVersion generation labels ownerReferences finalizers
		creationTimestamp deletionTimestamp deletionGracePeriodSeconds`,
	).and(mask{"annotations": whole(strings.Join(annotations, " "))})
}

func podSpecMask() mask {
	container := whole("name image ports resources restartPolicy").and(mask{"volumeMounts": whole("name readOnly mountPropagation"), "readinessProbe": {}})
	volume := whole("name persistentVolumeClaim").and(mask{"hostPath": whole("path type"), "configMap": whole("name")})
	return whole(`nodeName nodeSelector affinity tolerations topologySpreadConstraints serviceAccountName schedulerName schedulingGates readinessGates
		priorityClassName hostNetwork restartPolicy overhead resources terminationGracePeriodSeconds`,
	).and(mask{"containers": container, "initContainers": container, "volumes": volume})
}

func podMask() mask {
	container := whole("name ready restartCount").and(mask{"state": {"waiting": whole("reason"), "running": whole("startedAt")}})
	return mask{
		"metadata": metadataMask(corev1.MirrorPodAnnotationKey),
		"spec":     podSpecMask(),
		"status":   whole("phase reason conditions podIP startTime").and(mask{"containerStatuses": container, "initContainerStatuses": container}),
	}
}

func claimMask() mask {
	return mask{
		"metadata": metadataMask(corev1.BetaStorageClassAnnotation, cluster.MoveAnnotation, cluster.DropAnnotation, cluster.OpenShiftDropAnnotation),
		"spec":     whole("accessModes resources selector storageClassName volumeMode volumeName"),
		"status":   whole("phase"),
	}
}

func statefulSetMask() mask {
	return mask{
		"spec": whole("replicas ordinals selector serviceName updateStrategy podManagementPolicy minReadySeconds").and(mask{
			"template":             {"metadata": whole("labels"), "spec": podSpecMask()},
			"volumeClaimTemplates": claimMask(),
		}),
		"status": nil,
	}
}

func volumeMask() mask {
	return mask{
		"metadata": metadataMask(corev1.BetaStorageClassAnnotation),
		// A volume's source can hold credentials: only its type is kept.
		"spec": whole("accessModes capacity claimRef nodeAffinity persistentVolumeReclaimPolicy storageClassName volumeMode").
			and(mask{"local": {}, "hostPath": {}, "csi": whole("driver")}),
		"status": whole("phase"),
	}
}

// webhooksMask leaves out the CA bundle, and the URL, the path and the
// expressions, any of which can hold a token.
func webhooksMask() mask {
	return mask{"webhooks": whole("name rules failurePolicy namespaceSelector objectSelector").and(mask{
		"clientConfig":    {"service": whole("namespace name")},
		"matchConditions": whole("name"),
	})}
}

// ownerMask keeps the words that are read of any owner's status.
func ownerMask() mask {
	return mask{"apiVersion": nil, "metadata": metadataMask()}.merge(maskOf(systems.OwnerFields()))
}

// masks returns the mask of each kind. Those of custom resources come from the
// paths in their definitions.
func masks(catalog *systems.Catalog) map[cluster.Kind]mask {
	all := builtinMasks()
	for kind, m := range all {
		all[kind] = mask{"metadata": metadataMask()}.and(m)
	}
	for _, resource := range catalog.Resources() {
		all[resource.GroupKind()] = mask{"metadata": metadataMask()}.merge(maskOf(resource.Fields()))
	}
	return all
}

func maskOf(fields systems.Fields) mask {
	if fields == nil {
		return nil
	}
	m := mask{}
	for key, inner := range fields {
		m[key] = maskOf(inner)
	}
	return m
}

// merge returns a mask that keeps what either does.
func (m mask) merge(other mask) mask {
	if m == nil || other == nil {
		return nil
	}
	both := maps.Clone(m)
	for key, inner := range other {
		if own, shared := m[key]; shared {
			inner = own.merge(inner)
		}
		both[key] = inner
	}
	return both
}

// of returns the mask of one field, and whether the field is kept at all.
func (m mask) of(key string) (mask, bool) {
	own, named := m[key]
	wild, wildcard := m[systems.AnyKey]
	switch {
	case named && wildcard:
		return own.merge(wild), true
	case named:
		return own, true
	}
	return wild, wildcard
}

func builtinMasks() map[cluster.Kind]mask {
	users := mask{"byNode": {"byUser": whole("username")}}
	return map[cluster.Kind]mask{
		cluster.KindPod:                podMask(),
		cluster.KindStatefulSet:        statefulSetMask(),
		cluster.KindClaim:              claimMask(),
		cluster.KindVolume:             volumeMask(),
		cluster.KindControllerRevision: {},
		cluster.KindLease:              {"spec": whole("holderIdentity leaseDurationSeconds renewTime")},
		cluster.KindBudget:             whole("spec status").and(mask{"metadata": metadataMask().and(mask{"managedFields": whole("manager apiVersion")})}),
		cluster.KindConfigMap:          {"data": whole(imageconfig.Key + " " + systems.ServerConfigKey)},
		cluster.KindReplicaSet: {
			"metadata": metadataMask("deployment.kubernetes.io/desired-replicas"),
			"spec":     whole("replicas"),
			"status":   whole("replicas readyReplicas"),
		},
		cluster.KindStorageClass: whole("provisioner volumeBindingMode reclaimPolicy allowedTopologies").
			and(mask{"metadata": metadataMask("storageclass.kubernetes.io/is-default-class")}),
		cluster.KindNode: {
			"metadata": metadataMask(platform.NodeAnnotations()...),
			"spec":     whole("taints unschedulable"),
			"status":   {"allocatable": nil, "nodeInfo": whole("kubeletVersion"), "conditions": whole("type status reason lastTransitionTime")},
		},
		cluster.KindCSINode:            {"spec": {"drivers": whole("name allocatable")}},
		cluster.KindService:            {"spec": whole("selector type").and(mask{"ports": whole("port")})},
		cluster.KindAPIService:         {"spec": {"service": whole("namespace name")}},
		cluster.KindMachineConfigPool:  {"status": whole("conditions")},
		cluster.KindAPIRequestCount:    {"status": {"removedInRelease": nil, "currentHour": users, "last24h": users}},
		cluster.KindNamespace:          {},
		cluster.KindValidatingWebhooks: webhooksMask(),
		cluster.KindMutatingWebhooks:   webhooksMask(),
		cluster.KindInfrastructure:     {"status": whole("infrastructureTopology controlPlaneTopology platform").and(mask{"platformStatus": whole("type")})},
		cluster.KindClusterVersion:     {"status": {"history": whole("state version")}},
	}
}

// apply returns what the mask keeps of a JSON value.
func (m mask) apply(value any) any {
	if m == nil {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, field := range value {
			if inner, ok := m.of(name); ok {
				kept[name] = inner.apply(field)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, element := range value {
			kept[i] = m.apply(element)
		}
		return kept
	case string:
		// It should have been an object. It stays as malformed as it was.
		return ""
	case int64, float64:
		return 0
	}
	return value
}
