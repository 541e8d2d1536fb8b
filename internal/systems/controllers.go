package systems

import "github.com/holdpoint/holdpoint/internal/cluster"

// ModelOf returns the type of record that a kind's hook makes. It is OwnModel
// for a kind without one.
func (c *Catalog) ModelOf(kind cluster.Kind) Model {
	if d := c.byKind[kind]; d != nil {
		for _, resource := range d.Resources() {
			if resource.GroupKind() == kind {
				return resource.Hook.Hook().Model
			}
		}
	}
	return OwnModel
}

// ExplainMigration returns what a definition says of a pod that migrates when it
// is evicted, whether or not a budget holds it, or nil.
func (c *Catalog) ExplainMigration(pod *cluster.Pod) *Budget {
	for _, d := range c.All {
		for i := range d.Budgets {
			rule := &d.Budgets[i]
			if rule.OpensOn == OpensOnMigration && rule.Pods.Matches(cluster.LabelLayers{pod.Labels}, pod.Owner().Kind) {
				return rule
			}
		}
	}
	return nil
}
