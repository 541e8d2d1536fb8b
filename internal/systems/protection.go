package systems

import (
	"errors"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Protection is a way in which a system keeps itself up through drains without
// a PodDisruptionBudget, such as a preStop hook or a webhook on evictions.
type Protection struct {
	// What names the hook or the webhook.
	What string `yaml:"what"`
	// Pods selects the pods that it covers. By default they are the definition's members.
	Pods Pods `yaml:"pods"`
	// Helper selects the pods of a program that must be running.
	Helper Selector `yaml:"helper"`
	// SelectedBy is the kind of a related resource with the hook pod-selector, one
	// of which must select the pod.
	SelectedBy Kind `yaml:"selectedBy"`
}

// Validate refuses a protection that does not say what it is.
func (p *Protection) Validate() error {
	if p.What == "" {
		return errors.New("each entry of protectedBy needs what, such as a preStop hook that waits for a quorum")
	}
	return nil
}

// Protections returns those that cover a replica, if what they need is there.
func (c *Catalog) Protections(w *cluster.Workload, replica cluster.Replica) []*Protection {
	labels, owner := cluster.LabelLayers{replica.Labels()}, cluster.Kind("")
	if replica.Pod != nil {
		labels, owner = cluster.LabelLayers{replica.Pod.Labels}, replica.Pod.Owner().Kind
	}
	if replica.Set != nil {
		labels[1], owner = replica.Set.Labels, replica.Set.Owner().Kind
	}
	var found []*Protection
	for _, d := range c.All {
		for i := range d.ProtectedBy {
			p := &d.ProtectedBy[i]
			if (p.Pods.IsSet() || w.Definition == d.Name) && p.Pods.Matches(labels, owner) {
				found = append(found, p)
			}
		}
	}
	return found
}

// IsTask reports whether a pod runs to an end, so that what it mounts is not a
// service's data. The definitions say so by waiting for it under a budget.
func (c *Catalog) IsTask(pod *cluster.Pod) bool {
	return slices.ContainsFunc(c.All, func(d *Definition) bool {
		return slices.ContainsFunc(d.Budgets, func(rule Budget) bool {
			namesTasks := rule.OpensOn == OpensOnCompletion && rule.Pods.IsSet()
			return namesTasks && rule.Namespace.Allows(pod.Namespace) && rule.Pods.Matches(cluster.LabelLayers{pod.Labels}, pod.Owner().Kind)
		})
	})
}
