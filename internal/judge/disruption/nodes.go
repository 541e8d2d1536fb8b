package disruption

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// NodeSummary is what holds of the nodes as a whole.
type NodeSummary struct {
	AnyReady, AnyDraining bool
	// LastCordon is when the latest drain began, or now if that is not known.
	LastCordon time.Time
	// Pooled counts the nodes in pools whose machines an upgrade replaces.
	Pooled int
	// platforms are by node. That of a node which the Snapshot lacks is under "".
	platforms map[string]*platform.Platform
}

// SummariseNodes returns what holds for as long as no node changes.
func SummariseNodes(snapshot *cluster.Snapshot, now time.Time) NodeSummary {
	summary := NodeSummary{platforms: make(map[string]*platform.Platform, len(snapshot.Nodes)+1)}
	summary.platforms[""], _ = platform.Of(snapshot, nil)
	for _, node := range snapshot.Nodes {
		summary.AnyReady = summary.AnyReady || node.Ready
		if placement.Draining(node) {
			summary.AnyDraining = true
			summary.LastCordon = cluster.Latest(summary.LastCordon, cmp.Or(DrainingSince(node), now))
		}
		p, _ := platform.Of(snapshot, node)
		if summary.platforms[node.Name] = p; p.Replaces {
			summary.Pooled++
		}
	}
	return summary
}

// DrainingSince returns when a node was cordoned or tainted for a drain, or
// zero if its taints do not say.
func DrainingSince(node *cluster.Node) time.Time {
	var since time.Time
	for _, taint := range node.Taints {
		forDrain := taint.Key == corev1.TaintNodeUnschedulable || platform.IsDrainTaint(taint.Key)
		if forDrain && taint.TimeAdded != nil {
			since = cluster.Earliest(since, taint.TimeAdded.Time)
		}
	}
	return since
}

// DrainUnderWay is false of a node that has been cordoned for longer than a
// drain takes: an admin has only closed it to new pods.
func (v *View) DrainUnderWay(node *cluster.Node) bool {
	if node == nil || !placement.Draining(node) {
		return false
	}
	since := DrainingSince(node)
	return since.IsZero() || !v.Clock(node.Namespace).Reached(since.Add(finding.MaxOutage))
}

// DrainsBefore reports whether the pods of one node will go before those of
// another may. Of two drains that are under way, the earlier goes first and then
// the first by name, so that they never wait for each other.
func (v *View) DrainsBefore(first, second *cluster.Node) bool {
	switch {
	case first == second || !v.DrainUnderWay(first):
		return false
	case !v.DrainUnderWay(second):
		return true
	}
	return cmp.Or(DrainingSince(first).Compare(DrainingSince(second)), cmp.Compare(first.Name, second.Name)) < 0
}
