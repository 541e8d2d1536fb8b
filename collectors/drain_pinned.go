package collectors

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

func (d *drainCheck) describeStrategy() string {
	const prefix = "upgrade strategy: "
	switch total := len(d.Snapshot.Nodes); {
	case d.UpgradeStrategy == StrategyReplace, d.UpgradeStrategy == StrategyInPlace:
		return prefix + string(d.UpgradeStrategy) + ", as configured"
	case total == 0:
		return prefix + "in-place, assumed for want of nodes"
	case d.view.Nodes.Pooled == 0:
		return prefix + "in-place, as no node is labelled as part of a managed pool"
	case d.view.Nodes.Pooled == total:
		return prefix + "replace, as every node is labelled as part of a managed pool"
	default:
		return fmt.Sprintf("%sreplace on the %d of %d nodes labelled as part of a managed pool, in-place on the others", prefix, d.view.Nodes.Pooled, total)
	}
}

// judgePinned observes the replicas whose data would go with their node.
func (d *drainCheck) judgePinned(w *cluster.Workload) {
	if d.UpgradeStrategy == StrategyInPlace || d.UpgradeStrategy != StrategyReplace && d.view.Nodes.Pooled == 0 {
		return
	}
	o := observe(w, finding.VolumePinned)
	for _, replica := range w.Replicas {
		for _, name := range replica.Claims {
			volume := d.Snapshot.VolumeOf(w.Namespace, name)
			node := d.replacedUnder(replica, volume)
			if node == "" {
				continue
			}
			o.Nodes, o.Since = append(o.Nodes, node), cluster.Earliest(o.Since, d.Snapshot.Claim(w.Namespace, name).Created)
			o.Evidence = append(o.Evidence, fmt.Sprintf("claim %s of pod %s is on volume %s, which exists only on node %s%s",
				name, replica.Name, volume.Name, node, d.whyReplaced(node)))
		}
	}
	if o.Nodes == nil {
		return
	}
	slices.Sort(o.Nodes)
	o.Nodes, o.Structural = slices.Compact(o.Nodes), true
	o.Message = fmt.Sprintf("An upgrade replaces %s (%s), and this workload's data cannot leave.", finding.Plural(len(o.Nodes), "node"), finding.List(o.Nodes))
	o.Remedy = finding.Advise("If these nodes keep their disks through an upgrade, run Holdpoint with --upgrade.strategy=in-place. "+
		"If not, move the data to storage that can follow a pod, or rebuild one replica at a time on a new node:",
		finding.Command("holdpoint", "explain", string(finding.VolumePinned)))
	d.result.Observe(o)
}

// replacedUnder returns the node that a replica's volume would be lost with, or "".
func (d *drainCheck) replacedUnder(replica cluster.Replica, volume *cluster.Volume) string {
	if volume == nil {
		return ""
	}
	name := replica.Node()
	if name == "" && !volume.Reach.IsZero() {
		if reach := d.Placement.Reach(volume.Reach); reach.Len() == 1 {
			name = reach.Nodes()[0].Name
		}
	}
	if name == "" || !d.view.Replaces(d.Snapshot.Node(name)) || !d.Placement.TiedToNode(volume) {
		return ""
	}
	return name
}

func (d *drainCheck) whyReplaced(name string) string {
	p, mark := platform.Of(d.Snapshot, d.Snapshot.Node(name))
	if d.UpgradeStrategy == StrategyReplace || !p.Replaces {
		return ""
	}
	return fmt.Sprintf(" (%s replaces it, going by %s)", p.Title, cmp.Or(mark.Label, mark.Annotation))
}
