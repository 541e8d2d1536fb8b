package cluster

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// FenceTaint is the key of the NoSchedule taint that the rebalancer sets.
const FenceTaint = "holdpoint.io/rebalancing"

// The annotations by which holdpoint upgrade resumes.
const (
	// UpgradingAnnotation names the upgrade that has the node in hand.
	UpgradingAnnotation = "holdpoint.io/upgrading"
	// UpgradedAnnotation names the last upgrade whose command succeeded for the node.
	UpgradedAnnotation = "holdpoint.io/upgraded"
	// CordonedAnnotation marks a cordon as an upgrade's own.
	CordonedAnnotation = "holdpoint.io/cordoned"
)

// Node is what the checks need of a node.
type Node struct {
	Meta
	Labels map[string]string
	// Annotations has only those that the table of platforms reads, and an upgrade's name.
	Annotations Labels
	// Taints leaves out the fence, which no check may see.
	Taints      []corev1.Taint
	Fenced      bool
	Cordoned    bool
	Ready       bool
	Allocatable Resources
	MaxPods     int64
	// Kubelet is its version, such as v1.34.2.
	Kubelet string
	// Down is true when the Ready condition is False or Unknown, as it has been
	// since DownSince. A node from a manifest has no status, and is not down.
	Down      bool
	DownSince time.Time
}

// Zone returns the node's zone, or "".
func (n *Node) Zone() string {
	return cmp.Or(n.Labels[corev1.LabelTopologyZone], n.Labels[corev1.LabelFailureDomainBetaZone])
}

// ControlPlane reports whether the node is labelled as part of the control plane.
func (n *Node) ControlPlane() bool {
	_, controlPlane := n.Labels["node-role.kubernetes.io/control-plane"]
	_, master := n.Labels["node-role.kubernetes.io/master"]
	return controlPlane || master
}

// Infrastructure is OpenShift's description of the cluster's topology.
type Infrastructure struct {
	Meta
	// Platform is the type of the machines' provider, such as AWS or None.
	Platform             string
	ControlPlaneTopology string
}

// Version is OpenShift's ClusterVersion, the record of its own upgrades.
type Version struct {
	Meta
	// Upgrading is true once an update is accepted and until it completes. A
	// request that is being refused does not count.
	Upgrading bool
}
