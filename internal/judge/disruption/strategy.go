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
	platforms := v.platforms()
	if p, known := platforms[node]; known {
		return p
	}
	return platforms[""]
}

// indexPlatforms files that of a node which the Snapshot lacks under "".
func (v *View) indexPlatforms() map[string]*platform.Platform {
	index := make(map[string]*platform.Platform, len(v.Snapshot.Nodes)+1)
	index[""], _ = platform.Of(v.Snapshot, nil)
	for _, node := range v.Snapshot.Nodes {
		index[node.Name], _ = platform.Of(v.Snapshot, node)
	}
	return index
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
