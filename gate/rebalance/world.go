package rebalance

import (
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
)

// Policy says where the rebalancer may act, and on whose word.
type Policy struct {
	Namespaces []string
	// OpenShiftAnnotation makes OpenShift's consent annotation count.
	OpenShiftAnnotation bool
}

func (p *Policy) covers(namespace string) bool { return slices.Contains(p.Namespaces, namespace) }

func (p *Policy) consents() relocate.Consents {
	return relocate.Consents{OpenShift: p.OpenShiftAnnotation}
}

// world is all that a decision depends on, beside the journal.
type world struct {
	Policy
	engine.Evaluation
	now time.Time
	// led is when this process became the leader.
	led time.Time
	// unread is why the API server could not be read just now. The Evaluation is
	// then an older one, good only for giving up.
	unread error
}

func (w *world) view() *disruption.View { return w.Disruption.Of(w.Snapshot, w.Workloads, w.now) }

func (w *world) planner() *relocate.Planner { return relocate.New(w.view()) }

// grouping is the one that the cached records were read for.
func (w *world) grouping() group.Rules { return w.Evaluation.Policy.Grouping }

// dropDelay is how long a new pod stays Pending before its claims are deleted.
func (w *world) dropDelay() time.Duration { return w.Evaluation.Policy.DropDelay }

// refreshed returns the world with live records in place of the cached pods,
// StatefulSets and claims of a namespace, and of some nodes and volumes. The
// rest, which only foretells where a pod might fit, stays as it was cached.
func (w world) refreshed(namespace string, nodes, volumes []string, live []cluster.Record) *world {
	superseded := func(meta *cluster.Meta) bool {
		if meta.Kind == cluster.KindNode {
			return slices.Contains(nodes, meta.Name)
		}
		if meta.Kind == cluster.KindVolume {
			return slices.Contains(volumes, meta.Name)
		}
		return meta.Namespace == namespace && slices.Contains(liveKinds(), meta.Kind)
	}
	old := w.Snapshot
	records := slices.Concat(
		without(old.Pods(), superseded), without(old.StatefulSets(), superseded), without(old.Claims(), superseded),
		without(old.Nodes, superseded), without(old.Volumes, superseded), without(old.StorageClasses, superseded),
		without(old.Budgets(), superseded), without(old.Leases, superseded), without(cluster.All[cluster.Record](old), superseded),
		[]cluster.Record{&cluster.Version{Upgrading: old.Upgrading}}, live,
	)
	w.Snapshot = cluster.NewSnapshot(old.Origin, records)
	w.Workloads = group.Gather(w.Snapshot, w.grouping())
	return &w
}

// liveKinds are read in this order. Pods come last, as they change fastest.
func liveKinds() []cluster.Kind {
	return []cluster.Kind{cluster.KindStatefulSet, cluster.KindClaim, cluster.KindPod}
}

func without[R cluster.Record](records []R, drop func(*cluster.Meta) bool) []cluster.Record {
	kept := make([]cluster.Record, 0, len(records))
	for _, record := range records {
		if !drop(record.Metadata()) {
			kept = append(kept, record)
		}
	}
	return kept
}

// claim returns the claim that has a name now, whatever its UID, or nil.
func (w *world) claim(id claimID) *cluster.Claim { return w.Snapshot.Claim(id.Namespace, id.Name) }

// volumesOf returns the names of the volumes that a workload's claims are bound to.
func (w *world) volumesOf(address v1.Workload) []string {
	workload := w.Workloads.At(address)
	if workload == nil {
		return nil
	}
	var volumes []string
	for _, id := range w.claimsOf(workload) {
		if volume := w.claim(id).Volume; volume != "" {
			volumes = append(volumes, volume)
		}
	}
	return volumes
}

// intact reports whether this very claim exists and is not being deleted.
func (w *world) intact(id claimID) bool {
	claim := w.claim(id)
	return claim != nil && claim.UID == id.UID && !claim.Terminating()
}

// terminating reports whether this very claim exists and is being deleted.
func (w *world) terminating(id claimID) bool {
	claim := w.claim(id)
	return claim != nil && claim.UID == id.UID && claim.Terminating()
}

// fenced returns the names of the nodes that carry the fence.
func (w *world) fenced() []string {
	var nodes []string
	for _, node := range w.Snapshot.Nodes {
		if node.Fenced {
			nodes = append(nodes, node.Name)
		}
	}
	return nodes
}
