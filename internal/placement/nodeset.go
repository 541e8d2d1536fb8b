package placement

import (
	"cmp"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// NodeSet is some nodes of a Snapshot, in name order.
type NodeSet struct {
	nodes   []*cluster.Node
	zones   []string
	elastic *bool
}

func newNodeSet(sorted []*cluster.Node) *NodeSet { return &NodeSet{nodes: sorted} }

// Nodes returns the nodes. The caller must not change the slice.
func (s *NodeSet) Nodes() []*cluster.Node { return s.nodes }

// Len returns the number of nodes.
func (s *NodeSet) Len() int { return len(s.nodes) }

// Has reports whether the named node is in the set.
func (s *NodeSet) Has(name string) bool {
	_, found := slices.BinarySearchFunc(s.nodes, name, func(node *cluster.Node, name string) int {
		return cmp.Compare(node.Name, name)
	})
	return found
}

// Zones returns the sorted zones of the nodes.
func (s *NodeSet) Zones() []string {
	if s.zones == nil {
		s.zones = []string{}
		for _, node := range s.nodes {
			if zone := node.Zone(); zone != "" && !slices.Contains(s.zones, zone) {
				s.zones = append(s.zones, zone)
			}
		}
		slices.Sort(s.zones)
	}
	return s.zones
}

// Elastic reports whether an autoscaler could add more nodes like these.
func (s *NodeSet) Elastic() bool {
	if s.elastic == nil {
		s.elastic = new(slices.ContainsFunc(s.nodes, Autoscaled))
	}
	return *s.elastic
}

// Autoscaled reports whether a node's labels show that its pool grows on
// demand. Most managed pools do not say whether they do, and do not count.
func Autoscaled(node *cluster.Node) bool {
	for _, key := range [...]string{
		"karpenter.sh/nodepool",
		"karpenter.sh/provisioner-name",
		"cloud.google.com/gke-nodepool-autoprovisioned",
		"cloud.google.com/compute-class",
	} {
		if _, ok := node.Labels[key]; ok {
			return true
		}
	}
	return node.Labels["eks.amazonaws.com/compute-type"] == "auto"
}
