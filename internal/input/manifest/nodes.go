package manifest

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// keepOnlyZones takes it that the nodes exist which a pod asks for. The zones that it
// names become the cluster's, since they keep pods apart.
func (w *world) keepOnlyZones(spec *corev1.PodSpec) {
	spec.NodeName = ""
	maps.DeleteFunc(spec.NodeSelector, func(key, _ string) bool { return key != corev1.LabelTopologyZone })
	w.zones.Insert(slices.Collect(maps.Values(spec.NodeSelector))...)
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil || spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return
	}
	terms := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	for i := range terms {
		terms[i] = corev1.NodeSelectorTerm{MatchExpressions: slices.DeleteFunc(terms[i].MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return r.Key != corev1.LabelTopologyZone || r.Operator != corev1.NodeSelectorOpIn
		})}
		for _, requirement := range terms[i].MatchExpressions {
			w.zones.Insert(requirement.Values...)
		}
	}
	if len(terms) == 0 || slices.ContainsFunc(terms, func(t corev1.NodeSelectorTerm) bool { return len(t.MatchExpressions) == 0 }) {
		spec.Affinity.NodeAffinity = nil
	}
}

// inventNodes gives each of three zones enough that no two replicas need share a node, and one to spare.
func (w *world) inventNodes(families []*family) {
	const zones, largestRelease, podsOnANode = 3, 60, 100
	for letter := 'a'; w.zones.Len() < zones; letter++ {
		w.zones.Insert("zone-" + string(letter))
	}
	needed, pods, ofNamespace := 0, 0, map[string]int{}
	for _, f := range families {
		if pods += len(f.pods); f.Kind == cluster.KindStatefulSet {
			ofNamespace[f.Namespace] += len(f.pods)
		}
		needed = max(needed, len(f.pods), min(ofNamespace[f.Namespace], largestRelease), pods/podsOnANode)
	}
	for range 1 + max((needed+zones-1)/zones, 1) {
		w.inventRow()
	}
}

// inventRow adds a node to each zone.
func (w *world) inventRow() []*cluster.Node {
	w.rows++
	var row []*cluster.Node
	for _, zone := range slices.Sorted(maps.Keys(w.zones)) {
		name, plenty := fmt.Sprintf("%s-node-%d", zone, w.rows), resource.MustParse("1P")
		node := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: zone, corev1.LabelFailureDomainBetaZone: zone}},
			Status: corev1.NodeStatus{
				Allocatable: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1G"), corev1.ResourceMemory: plenty, corev1.ResourcePods: plenty},
				Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			},
		}
		w.stamp(&node.ObjectMeta, cluster.KindNode)
		if record, ok := w.keep(cluster.KindNode, node).(*cluster.Node); ok {
			row = append(row, record)
		}
	}
	return row
}
