package disruption

import (
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// Strategy is what an upgrade does to a node. Under any other value than these
// two, each node's labels decide.
type Strategy string

// The strategies.
const (
	InPlace Strategy = "in-place"
	Replace Strategy = "replace"
)

// PoolLabel returns the label that shows a node to be in a pool whose machines
// an upgrade replaces or reimages, or "".
func PoolLabel(node *cluster.Node) string {
	for _, key := range [...]string{
		"cloud.google.com/gke-nodepool",
		"eks.amazonaws.com/nodegroup",
		"alpha.eksctl.io/nodegroup-name",
		"kubernetes.azure.com/agentpool",
		"karpenter.sh/nodepool",
		"karpenter.sh/provisioner-name",
		"hypershift.openshift.io/nodePool",
		"kops.k8s.io/instancegroup",
		"worker.gardener.cloud/pool",
		"doks.digitalocean.com/node-pool",
		"lke.linode.com/pool-id",
	} {
		if _, ok := node.Labels[key]; ok {
			return key
		}
	}
	return ""
}

func isPooled(node *cluster.Node) bool { return PoolLabel(node) != "" || placement.Autoscaled(node) }

// Replaces reports whether an upgrade replaces a node, which may be nil.
func (v *View) Replaces(node *cluster.Node) bool {
	switch v.Strategy {
	case Replace:
		return true
	case InPlace:
		return false
	default:
		return v.Nodes.Pooled > 0 && node != nil && isPooled(node)
	}
}
