package relocate

import (
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// obstacle is why nobody can make a move as things are, and what to do about
// that. The zero value is none.
type obstacle struct {
	why    string
	wayOut finding.Remedy
}

func notInInput(what string) obstacle {
	return obstacle{what + " not in the input", finding.Advise(
		"Give Holdpoint the cluster's Nodes, PersistentVolumeClaims and PersistentVolumes. A snapshot has them all:", "holdpoint snapshot > cluster.json")}
}

// NodeFor says which node would let a pod keep its volumes.
func NodeFor(index *placement.Index, c placement.Candidate) finding.Remedy {
	if i := slices.IndexFunc(c.Volumes, index.TiedToNode); i >= 0 {
		return finding.Advise(fmt.Sprintf("Volume %s is on one machine. To keep its data, bring that node back, and see that it suits pod %s and has room:", c.Volumes[i].Name, c.Name),
			finding.Command("kubectl", "describe", "pv", c.Volumes[i].Name))
	}
	for _, volume := range c.Volumes {
		if zones := volume.Zones(); zones != nil {
			return finding.Advise(fmt.Sprintf("Add a node that suits pod %s in zone %s, where its volume is. Nothing is lost:", c.Name, finding.List(zones)),
				finding.Command("kubectl", "get", "nodes", "-L", "topology.kubernetes.io/zone"))
		}
	}
	if i := slices.IndexFunc(c.Volumes, func(v *cluster.Volume) bool { return !v.Reach.IsZero() }); i >= 0 {
		return finding.Advise(fmt.Sprintf("Add a node that suits pod %s and matches the node affinity of its volume. Nothing is lost:", c.Name),
			finding.Command("kubectl", "describe", "pv", c.Volumes[i].Name))
	}
	return finding.Advise(fmt.Sprintf("Add a node that suits pod %s, or loosen its selectors, tolerations or anti-affinity:", c.Name), "kubectl get nodes --show-labels")
}

// keepingData says how a replica could have a node without giving up its
// volumes. It returns "" for a running pod that is tied to the node it must leave.
func (p *Planner) keepingData(m *Move) finding.Remedy {
	c := p.index.Successor(m.workload.Namespace, m.Replica)
	if slices.ContainsFunc(c.Volumes, p.index.TiedToNode) && p.snapshot.Node(m.From) != nil {
		return ""
	}
	return NodeFor(p.index, c)
}
