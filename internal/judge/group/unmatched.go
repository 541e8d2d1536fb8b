package group

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// Unmatched names each selector and query of the user's that matches nothing. A
// typo in one would leave its pods to a more lenient judgement.
func Unmatched(snapshot *cluster.Snapshot, workloads *cluster.Workloads, rules Rules) []string {
	// Without pods nothing can match, and the verdict says why there are none.
	if snapshot.CountPods() == 0 {
		return nil
	}
	var notices []string
	for _, configured := range rules.Workloads {
		if reads(snapshot, configured.Namespace) && !slices.ContainsFunc(workloads.All, configured.selectsPartOf) {
			notices = append(notices, fmt.Sprintf("the selector %s of workload %s in the configuration matches no pod in namespace %s; correct or remove it",
				configured.Selector, configured.Name, cmp.Or(configured.Namespace, "*")))
		}
	}
	for _, definition := range rules.Catalog().All {
		if !definition.IsBuiltin() {
			notices = append(notices, unmatchedInDefinition(snapshot, workloads.All, definition)...)
		}
	}
	for i, query := range rules.Queries {
		if reads(snapshot, query.Namespace) && !slices.ContainsFunc(workloads.All, query.AppliesTo) {
			notices = append(notices, fmt.Sprintf("query %d, for namespace %s, applies to no workload; correct or remove it", i+1, query.Namespace))
		}
	}
	return notices
}

// reads is false of namespaces that --namespace leaves out.
func reads(snapshot *cluster.Snapshot, namespaces systems.Glob) bool {
	return len(snapshot.Namespaces) == 0 || slices.ContainsFunc(snapshot.Namespaces, namespaces.Allows)
}

func (c Configured) selectsPartOf(w *cluster.Workload) bool {
	return c.Namespace.Allows(w.Namespace) && hasPodWith(w, func(labels cluster.LabelLayers) bool { return c.Selector.Selects(labels) })
}

// hasPodWith also looks at the pods that a workload's StatefulSets would make.
func hasPodWith(w *cluster.Workload, selects func(cluster.LabelLayers) bool) bool {
	return slices.ContainsFunc(w.Pods, func(pod *cluster.Pod) bool { return selects(cluster.LabelLayers{pod.Labels}) }) ||
		slices.ContainsFunc(w.Sets, func(set *cluster.Set) bool { return selects(cluster.LabelLayers{set.PodLabels, set.Labels}) })
}

func unmatchedInDefinition(snapshot *cluster.Snapshot, all []*cluster.Workload, definition *systems.Definition) []string {
	instances := slices.DeleteFunc(slices.Clone(all), func(w *cluster.Workload) bool { return w.Definition != definition.Name })
	if len(instances) == 0 && len(definition.Members) > 0 && len(snapshot.Namespaces) == 0 {
		return []string{fmt.Sprintf("the members of system %s in the configuration match no pod that keeps data; correct or remove it", definition.Name)}
	}
	instances = slices.DeleteFunc(instances, func(w *cluster.Workload) bool { return len(w.Pods) == 0 })
	var notices []string
	for i := range definition.Groups {
		rule := &definition.Groups[i]
		if len(instances) > 0 && !slices.ContainsFunc(instances, func(w *cluster.Workload) bool { return hasPodWith(w, rule.Selects) }) {
			notices = append(notices, fmt.Sprintf("the selector %s of group %s of system %s in the configuration matches no pod; correct or remove it",
				rule.Selector, rule.Name, definition.Name))
		}
	}
	return notices
}
