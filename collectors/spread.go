package collectors

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

func spread() Collector {
	return Collector{
		Name:    finding.CheckSpread,
		Help:    "replicas that share a node or a zone, or cannot be scheduled",
		Needs:   []cluster.Kind{cluster.KindPod, cluster.KindStatefulSet, cluster.KindClaim, cluster.KindVolume, cluster.KindNode},
		Wants:   []cluster.Kind{cluster.KindInfrastructure, cluster.KindReplicaSet},
		Collect: collectSpread,
	}
}

func collectSpread(in *Input) finding.Result {
	var result finding.Result
	// Nearly every StatefulSet gives a figure by node and one by zone.
	result.Measurements.Spread = slices.Grow(result.Measurements.Spread, 2*len(in.Snapshot.StatefulSets()))
	// One node is a choice, and no spread could be better than the one it has.
	oneNode := hasOneNode(in)
	for _, w := range in.Workloads {
		if !w.Stateful || !judgeable(w, cluster.PartsOfMembers, &result) {
			continue
		}
		// Without its claims a workload cannot pass, but can still be seen to fail.
		judgeable(w, cluster.PartClaims, &result)
		measureSpread(in, w, &result)
		if oneNode && len(w.Replicas) > 1 {
			result.Mask(w.Address, "the cluster has only one node",
				finding.WorkloadSinglePointOfFailure, finding.MajorityOnOneNode, finding.AntiAffinityUnsatisfiable)
		}
		var stranded []string
		if !oneNode && in.Snapshot.KnowsNodes() {
			stranded = judgeSeparation(in, w, &result)
		}
		judgeUnscheduled(in, w, stranded, &result)
		if !oneNode && stranded == nil {
			for i := range w.Groups {
				judgeConcentration(in, w, &w.Groups[i], &result)
			}
		}
	}
	judgeServices(in, &result)
	return result
}

// hasOneNode goes by the platform where the input lacks the nodes: one that
// does not drain is made for a single node.
func hasOneNode(in *Input) bool {
	if in.Snapshot.KnowsNodes() {
		return in.Snapshot.OneNode()
	}
	p, _ := platform.Of(in.Snapshot, nil)
	return !p.Drains()
}

// measureSpread counts the replicas that are running and staying.
func measureSpread(in *Input, w *cluster.Workload, result *finding.Result) {
	if w.Desired == 0 {
		return
	}
	node := func(r cluster.Replica) string {
		if r.Pod == nil || r.Pod.Terminating() || r.Pod.Phase != corev1.PodRunning {
			return ""
		}
		return r.Pod.Node
	}
	zone := func(r cluster.Replica) string { return in.Snapshot.ZoneOf(node(r)) }
	result.Measurements.Spread = append(result.Measurements.Spread, countDomains(w, "node", node))
	// Where nodes have no zones, no figure is truer than a zero.
	if zones := countDomains(w, "zone", zone); zones.Domains > 0 {
		result.Measurements.Spread = append(result.Measurements.Spread, zones)
	}
}

func countDomains(w *cluster.Workload, topology string, domainOf func(cluster.Replica) string) v1.Spread {
	m := v1.Spread{Workload: w.Address, Topology: topology}
	counts := map[string]int{}
	for _, replica := range w.Replicas {
		if name := domainOf(replica); name != "" {
			counts[name]++
			m.MaxReplicas = max(m.MaxReplicas, counts[name])
		}
	}
	m.Domains = len(counts)
	return m
}

func replicaNames(replicas []cluster.Replica) []string {
	names := make([]string, len(replicas))
	for i, replica := range replicas {
		names[i] = replica.Name
	}
	return names
}
