package engine

import (
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// describeCluster adds what the outputs need to know besides the findings.
func describeCluster(report *finding.Report, snapshot *cluster.Snapshot, judged revision) {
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
			report.Layouts[address] = finding.Layout{Replicas: placeReplicas(judged.view, w), Racks: judged.racks[address]}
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

func placeReplicas(view *disruption.View, w *cluster.Workload) []finding.PlacedReplica {
	placed, crowded := make([]finding.PlacedReplica, len(w.Replicas)), view.Placement.Crowded(w)
	for i, replica := range w.Replicas {
		placed[i] = finding.PlacedReplica{
			Name: replica.Name, Node: replica.Node(), Zone: view.Snapshot.ZoneOf(replica.Node()),
			Condition: conditionOf(replica), Outdated: replica.Outdated(), Crowded: crowded[replica.Name] && replica.Node() != "",
		}
		if replica.Set != nil {
			placed[i].Rack = replica.Set.Rack
		}
	}
	return placed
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
