package disruption

import (
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// Strategy is what an upgrade does to a node. Under any other value than these
// two, each node's platform decides.
type Strategy string

// The strategies.
const (
	InPlace Strategy = "in-place"
	Replace Strategy = "replace"
)

// Platform returns what upgrades the node of this name, which the Snapshot may lack.
func (v *View) Platform(node string) *platform.Platform {
	p, _ := platform.Of(v.Snapshot, v.Snapshot.Node(node))
	return p
}

// Replaces reports whether an upgrade replaces a node, which may be nil.
func (v *View) Replaces(node *cluster.Node) bool {
	switch v.Strategy {
	case Replace:
		return true
	case InPlace:
		return false
	default:
		return v.Nodes.Pooled > 0 && node != nil && v.Platform(node.Name).Replaces
	}
}
