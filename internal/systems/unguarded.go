package systems

import (
	"errors"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Unguarded names pods whose operator acts on their evictions. Holdpoint's guard
// leaves them alone, or each would wait for the other.
type Unguarded struct {
	Why string `yaml:"why"`
	// Pods selects them. By default they are the definition's members.
	Pods Pods `yaml:"pods"`
}

// Validate refuses an exception without a reason.
func (u *Unguarded) Validate() error {
	if u.Why == "" {
		return errors.New("unguarded needs a why, such as: its operator restarts a pod when it sees the eviction")
	}
	return nil
}

// LeavesUnguarded reports whether a definition keeps the guard away from any pod
// of a workload. The configuration may have put those pods in a workload of its own.
func (c *Catalog) LeavesUnguarded(w *cluster.Workload) bool {
	return slices.ContainsFunc(c.All, func(d *Definition) bool {
		if d.Unguarded == nil {
			return false
		}
		selects := func(pod *cluster.Pod) bool {
			return d.Unguarded.Pods.Matches(cluster.LabelLayers{pod.Labels}, pod.Owner().Kind)
		}
		if d.Unguarded.Pods.IsSet() {
			return slices.ContainsFunc(w.Pods, selects)
		}
		return w.Definition == d.Name
	})
}
