package cluster

import (
	"maps"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// Workloads is every pod and StatefulSet of a Snapshot, gathered into workloads.
type Workloads struct {
	// All is sorted, and includes the stateless ones.
	All []*Workload
	// byAddress is by namespace first.
	byAddress map[string]map[v1.Workload]*Workload
}

// NewWorkloads sorts workloads, and gives each an address of its own.
func NewWorkloads(all []*Workload) *Workloads {
	slices.SortFunc(all, func(a, b *Workload) int { return a.Compare(b.Ref) })
	ws := &Workloads{All: all, byAddress: map[string]map[v1.Workload]*Workload{}}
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
			if ws.At(former.ShortAddress()) == nil {
				ws.byAddress[w.Namespace][former.ShortAddress()] = w
			}
		}
	}
	return ws
}

func (ws *Workloads) add(w *Workload) {
	w.Address = w.ShortAddress()
	if ws.At(w.Address) != nil {
		w.Address.Kind = string(w.Kind)
	}
	if ws.byAddress[w.Namespace] == nil {
		ws.byAddress[w.Namespace] = map[v1.Workload]*Workload{}
	}
	ws.byAddress[w.Namespace][w.Address] = w
}

// At returns the workload that has an address, or has joined the controller
// that had it. It returns nil for none.
func (ws *Workloads) At(address v1.Workload) *Workload {
	return ws.byAddress[address.Namespace][address]
}

// Namespaces returns those that have a workload, in no order.
func (ws *Workloads) Namespaces() []string { return slices.Collect(maps.Keys(ws.byAddress)) }

// In returns the workloads of some namespaces, which are in order.
func (ws *Workloads) In(namespaces []string) []*Workload {
	return Within(ws.All, namespaces, namespaceOfWorkload)
}

func namespaceOfWorkload(w **Workload) string { return (*w).Namespace }

// Update returns the workloads with fresh ones in place of those of some namespaces,
// which are in order.
func (ws *Workloads) Update(namespaces []string, fresh *Workloads) *Workloads {
	next := &Workloads{
		All:       Splice(ws.All, fresh.All, namespaces, namespaceOfWorkload),
		byAddress: maps.Clone(ws.byAddress),
	}
	for _, namespace := range namespaces {
		if next.byAddress[namespace] = fresh.byAddress[namespace]; next.byAddress[namespace] == nil {
			delete(next.byAddress, namespace)
		}
	}
	return next
}

// ShortAddress returns the address as a Report gives it, without the API group.
func (r Ref) ShortAddress() v1.Workload {
	return v1.Workload{Namespace: r.Namespace, Kind: r.Kind.Name(), Name: r.Name}
}
