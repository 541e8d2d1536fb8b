package collectors

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

func (in *Input) describeStrategy() string {
	const prefix = "upgrade strategy: "
	switch total := len(in.Snapshot.Nodes); {
	case in.Strategy == disruption.Replace, in.Strategy == disruption.InPlace:
		return prefix + string(in.Strategy) + ", as configured"
	case total == 0:
		return prefix + "in-place, assumed because no Node was read"
	case in.Nodes.Pooled == 0:
		return prefix + "in-place, as no node is labelled as part of a managed pool"
	case in.Nodes.Pooled == total:
		return prefix + "replace, as every node is labelled as part of a managed pool"
	default:
		return fmt.Sprintf("%sreplace on the %d of %d nodes labelled as part of a managed pool, in-place on the others", prefix, in.Nodes.Pooled, total)
	}
}

// volumePinned is about the data that would go with the nodes of a workload.
func (in *Input) volumePinned(w *cluster.Workload, pinned ...*disruption.Loss) finding.Observation {
	o := observe(w, finding.VolumePinned)
	for _, l := range pinned {
		var what string
		if l.Cause == disruption.HostPathOnNode {
			what = fmt.Sprintf("pod %s keeps data in hostPath %s", l.Replica.Name, l.Path)
			o.Since = cluster.Earliest(o.Since, l.Replica.Pod.Created)
		} else {
			what = fmt.Sprintf("claim %s of pod %s is on volume %s", l.Claim.Name, l.Replica.Name, l.Volume.Name)
			o.Since = cluster.Earliest(o.Since, l.Claim.Created)
		}
		o.Nodes = append(o.Nodes, l.Node)
		o.Evidence = append(o.Evidence, fmt.Sprintf("%s, which exists only on node %s%s", what, l.Node, in.whyReplaced(l.Node)))
	}
	slices.Sort(o.Nodes)
	o.Nodes, o.Structural, o.Grace = slices.Compact(o.Nodes), true, finding.GraceNone
	o.Message = fmt.Sprintf("An upgrade replaces %s (%s), and this workload's data cannot leave.", finding.Plural(len(o.Nodes), "node"), finding.List(o.Nodes))
	o.Remedy = finding.Advise("If these nodes keep their disks through an upgrade, run Holdpoint with --upgrade.strategy=in-place. "+
		"If not, move the data to storage that can follow a pod, or rebuild one replica at a time on a new node:",
		finding.Command("holdpoint", "explain", string(finding.VolumePinned)))
	return o
}

func (in *Input) whyReplaced(name string) string {
	p, mark := platform.Of(in.Snapshot, in.Snapshot.Node(name))
	if in.Strategy == disruption.Replace || !p.Replaces {
		return ""
	}
	return fmt.Sprintf(" (%s replaces it, going by %s)", p.Title, cmp.Or(mark.Label, mark.Annotation))
}
