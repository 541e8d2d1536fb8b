package engine

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
)

// blindSpots lists what is not known of the gate's namespaces.
func blindSpots(inputs Inputs, policy Policy) []v1.BlindSpot {
	var spots []v1.BlindSpot
	for _, spot := range slices.Concat(inputs.BlindSpots, onlyManifests(inputs.Snapshot), missingNamespaces(inputs.Snapshot), emptyGate(inputs.Snapshot, policy.Gating)) {
		if spot.Namespace != "" && !policy.Gating.Matches(spot.Namespace) {
			continue
		}
		spot.Message = printableLine(spot.Message)
		spots = append(spots, spot)
	}
	return spots
}

// onlyManifests finds files that no API server has stored. A chart's test pod would otherwise pass for a cluster.
func onlyManifests(snapshot *cluster.Snapshot) []v1.BlindSpot {
	hasRun := func(pod *cluster.Pod) bool {
		return pod.Node != "" || !pod.Created.IsZero() || pod.Phase != corev1.PodPending
	}
	wasStored := func(set *cluster.StatefulSet) bool {
		return set.UID != "" || !set.Created.IsZero() || set.StatusReplicas > 0
	}
	if !snapshot.FromFiles || len(snapshot.Nodes) > 0 || len(snapshot.Pods())+len(snapshot.StatefulSets()) == 0 ||
		slices.ContainsFunc(snapshot.Pods(), hasRun) || slices.ContainsFunc(snapshot.StatefulSets(), wasStored) {
		return nil
	}
	return []v1.BlindSpot{{Message: "these are manifests and no dump of a cluster; judge them with holdpoint lint"}}
}

// emptyGate finds a gate that leaves every pod out, as a mistyped glob does.
// Nothing could ever block it.
func emptyGate(snapshot *cluster.Snapshot, gating NamespaceFilter) []v1.BlindSpot {
	if snapshot.CountPods() == 0 {
		return nil
	}
	for namespace := range snapshot.NamespacesWithPods() {
		if gating.Matches(namespace) {
			return nil
		}
	}
	return []v1.BlindSpot{{Message: "no pod is in the namespaces of --gate.namespaces; compare its globs with `kubectl get namespaces`"}}
}

// missingNamespaces returns a blind spot for each namespace that a dump lacks.
func missingNamespaces(snapshot *cluster.Snapshot) []v1.BlindSpot {
	var spots []v1.BlindSpot
	for _, namespace := range snapshot.MissingNamespaces() {
		// A name from a file goes into a command only if it is a valid one.
		argument := namespace
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			argument = "NAME"
		}
		spots = append(spots, v1.BlindSpot{Namespace: namespace, Message: fmt.Sprintf(
			"the input lacks namespace %s, which has bound PersistentVolumes; add the output of "+
				"`oc adm inspect ns/%[2]s` or `holdpoint snapshot -n %[2]s` with -f, or pass --gate.namespaces='!%[2]s'",
			namespace, argument)})
	}
	return spots
}
