package source

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

func leaseKind() Kind {
	return builtin(cluster.KindLease, coordinationv1.SchemeGroupVersion.WithResource("leases"), true, convertLease)
}

// leaseSelections picks the operators' Leases by name. They have no labels, and
// a cluster's other Leases change many times a second.
func leaseSelections(catalog *systems.Catalog) []Selection {
	var selections []Selection
	for _, name := range catalog.Leases() {
		selections = append(selections, Selection{Name: name})
	}
	return selections
}

// convertLease drops a Lease that was never held, which says nothing of its operator.
func convertLease(meta cluster.Meta, lease *coordinationv1.Lease) (cluster.Record, error) {
	if lease.Spec.RenewTime == nil {
		return nil, nil
	}
	return &cluster.Lease{
		Meta:     meta,
		Holder:   ptr.Deref(lease.Spec.HolderIdentity, ""),
		Renewed:  lease.Spec.RenewTime.UTC(),
		Duration: time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second,
	}, nil
}

// onlyRenews reports whether a record differs from the one before it only as a
// Lease does every few seconds.
func onlyRenews(earlier, record cluster.Record) bool {
	before, wasLease := earlier.(*cluster.Lease)
	lease, isLease := record.(*cluster.Lease)
	return wasLease && isLease && lease.Prolongs(before)
}
