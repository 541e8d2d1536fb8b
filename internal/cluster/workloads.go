package cluster

import (
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// Workloads is every pod and StatefulSet of a Snapshot, gathered into workloads.
type Workloads struct {
	// All is sorted, and includes the stateless ones.
	All       []*Workload
	byAddress map[v1.Workload]*Workload
}

// NewWorkloads sorts workloads, and gives each an address of its own.
func NewWorkloads(all []*Workload) *Workloads {
	slices.SortFunc(all, func(a, b *Workload) int { return a.Compare(b.Ref) })
	ws := &Workloads{All: all, byAddress: make(map[v1.Workload]*Workload, len(all))}
	// Of two kinds with one name, Kubernetes' own keeps the short address.
	for _, ofKubernetes := range []bool{true, false} {
		for _, w := range all {
			if (w.Kind.Group() == "apps") == ofKubernetes {
				ws.add(w)
			}
		}
	}
	for _, w := range all {
		w.index()
		for _, former := range w.Formerly {
			if ws.byAddress[former.ShortAddress()] == nil {
				ws.byAddress[former.ShortAddress()] = w
			}
		}
	}
	return ws
}

func (ws *Workloads) add(w *Workload) {
	w.Address = w.ShortAddress()
	if ws.byAddress[w.Address] != nil {
		w.Address.Kind = string(w.Kind)
	}
	ws.byAddress[w.Address] = w
}

// At returns the workload that has an address, or has joined the controller
// that had it. It returns nil for none.
func (ws *Workloads) At(address v1.Workload) *Workload { return ws.byAddress[address] }

// ShortAddress returns the address as a Report gives it, without the API group.
func (r Ref) ShortAddress() v1.Workload {
	return v1.Workload{Namespace: r.Namespace, Kind: r.Kind.Name(), Name: r.Name}
}
