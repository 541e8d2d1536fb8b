package engine

import (
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// describeCluster adds what the outputs need to know besides the findings.
func describeCluster(report *finding.Report, snapshot *cluster.Snapshot, judged *judgement) {
	report.Totals = v1.Totals{Pods: snapshot.CountPods(), Nodes: len(snapshot.Nodes)}
	for _, totals := range judged.totals {
		report.Totals = sum(report.Totals, totals)
	}
	report.KnownNodes, report.Upgrade = knownNodes(snapshot), upgradeProgress(snapshot.Nodes)
	report.Layouts = map[v1.Workload]finding.Layout{}
	for i := range report.Findings {
		address := report.Findings[i].Workload
		w := judged.workloads.At(address)
		if _, done := report.Layouts[address]; !done && w != nil && w.Stateful {
			report.Layouts[address] = finding.Layout{Replicas: placeReplicas(snapshot, w), Racks: judged.racks[address]}
		}
	}
}

// knownNodes falls back on the pods' word for it where Nodes cannot be read.
func knownNodes(snapshot *cluster.Snapshot) []string {
	names := make([]string, 0, len(snapshot.Nodes))
	for _, node := range snapshot.Nodes {
		names = append(names, node.Name)
	}
	if snapshot.Coverage.Has(cluster.KindNode) && !snapshot.FromFiles {
		return names
	}
	for _, pod := range snapshot.Pods() {
		if pod.Node != "" && snapshot.Node(pod.Node) == nil {
			names = append(names, pod.Node)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func placeReplicas(snapshot *cluster.Snapshot, w *cluster.Workload) []finding.PlacedReplica {
	placed := make([]finding.PlacedReplica, len(w.Replicas))
	crowded := crowdedReplicas(w)
	for i, replica := range w.Replicas {
		placed[i] = finding.PlacedReplica{Name: replica.Name, Node: replica.Node(), Condition: conditionOf(replica), Outdated: replica.Outdated()}
		placed[i].Crowded = crowded[replica.Name]
		if node := snapshot.Node(replica.Node()); node != nil {
			placed[i].Zone = node.Zone()
		}
		if replica.Set != nil {
			placed[i].Rack = replica.Set.Rack
		}
	}
	return placed
}

// crowdedReplicas names the replicas whose node holds too many members of a group of theirs.
func crowdedReplicas(w *cluster.Workload) map[string]bool {
	crowded := map[string]bool{}
	for i := range w.Groups {
		byNode := map[string][]cluster.Replica{}
		for _, member := range w.Groups[i].Members {
			byNode[member.Node()] = append(byNode[member.Node()], member)
		}
		for node, members := range byNode {
			if node == "" || !w.Groups[i].Crowded(members) {
				continue
			}
			for _, member := range members {
				crowded[member.Name] = true
			}
		}
	}
	return crowded
}

func conditionOf(replica cluster.Replica) string {
	switch pod := replica.Pod; {
	case pod == nil:
		return "missing"
	case pod.Terminating():
		return "terminating"
	case pod.Unscheduled():
		return "pending"
	case replica.Healthy():
		return "ready"
	}
	return "unready"
}

// upgradeProgress returns nil unless an upgrade has a node in hand.
func upgradeProgress(nodes []*cluster.Node) *v1.UpgradeProgress {
	i := slices.IndexFunc(nodes, func(node *cluster.Node) bool { return node.Annotations.Has(cluster.UpgradingAnnotation) })
	if i < 0 {
		return nil
	}
	name := nodes[i].Annotations.Get(cluster.UpgradingAnnotation)
	progress := &v1.UpgradeProgress{Name: finding.Printable(name)}
	for _, node := range nodes {
		if node.Annotations.Has(cluster.UpgradingAnnotation) {
			progress.Nodes = append(progress.Nodes, node.Name)
		} else if node.Annotations.Get(cluster.UpgradedAnnotation) == name {
			progress.Finished++
		}
	}
	return progress
}
