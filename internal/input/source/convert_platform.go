package source

import (
	"cmp"
	"encoding/json"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

func convertNode(meta cluster.Meta, node *corev1.Node) (cluster.Record, error) {
	record := &cluster.Node{
		Meta:        meta,
		Labels:      sharedLabels(node.Labels),
		Annotations: readNodeAnnotations(node.Annotations),
		Cordoned:    node.Spec.Unschedulable,
		Allocatable: convertResources(node.Status.Allocatable),
		Kubelet:     shared(node.Status.NodeInfo.KubeletVersion),
		MaxPods:     node.Status.Allocatable.Pods().Value(),
	}
	for _, taint := range node.Spec.Taints {
		if taint.Key == cluster.FenceTaint {
			record.Fenced = true
			continue
		}
		record.Taints = append(record.Taints, taint)
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			record.Ready = condition.Status == corev1.ConditionTrue
			if !record.Ready {
				record.Down, record.DownSince = true, condition.LastTransitionTime.UTC()
			}
		}
	}
	return record, nil
}

func readNodeAnnotations(annotations map[string]string) cluster.Labels {
	kept := map[string]string{}
	for _, key := range platform.NodeAnnotations() {
		if value, ok := annotations[key]; ok {
			kept[key] = value
		}
	}
	return cluster.NewLabels(kept)
}

// convertInfrastructure leaves infrastructureTopology alone: a hosted cluster
// says SingleReplica there however many nodes it has.
func convertInfrastructure(meta cluster.Meta, data []byte) (cluster.Record, error) {
	// OpenShift reads no Infrastructure of another name.
	if meta.Name != "cluster" {
		return nil, nil
	}
	var infrastructure struct {
		Status struct {
			ControlPlaneTopology string `json:"controlPlaneTopology"`
			Platform             string `json:"platform"`
			PlatformStatus       struct {
				Type string `json:"type"`
			} `json:"platformStatus"`
		} `json:"status"`
	}
	if err := json.Unmarshal(data, &infrastructure); err != nil {
		return nil, err
	}
	status := infrastructure.Status
	return &cluster.Infrastructure{
		Meta: meta, Platform: cmp.Or(status.PlatformStatus.Type, status.Platform), ControlPlaneTopology: status.ControlPlaneTopology,
	}, nil
}

func convertClusterVersion(meta cluster.Meta, data []byte) (cluster.Record, error) {
	var version struct {
		Status struct {
			History []struct {
				State configv1.UpdateState `json:"state"`
			} `json:"history"`
		} `json:"status"`
	}
	if err := json.Unmarshal(data, &version); err != nil {
		return nil, err
	}
	// An update enters the history, newest first, when its payload is accepted.
	history := version.Status.History
	return &cluster.Version{Meta: meta, Upgrading: len(history) > 0 && history[0].State == configv1.PartialUpdate}, nil
}
