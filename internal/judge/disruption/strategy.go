package disruption

import (
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// Strategy is what an upgrade does to a node.
type Strategy string

// The strategies.
const (
	// Auto leaves it to each node's platform, as the zero value does.
	Auto    Strategy = "auto"
	InPlace Strategy = "in-place"
	Replace Strategy = "replace"
)

// Platform returns what upgrades the node of this name, which the Snapshot may lack.
func (v *View) Platform(node string) *platform.Platform {
	if p, known := v.Nodes.platforms[node]; known {
		return p
	}
	return v.Nodes.platforms[""]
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
