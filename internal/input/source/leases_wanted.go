package source

import (
	"context"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// wantsLease reports whether a Lease is worth reading: its operator has a
// resource or, if its definition reads none, a pod.
func wantsLease(catalog *systems.Catalog, name string, recordsOf func(cluster.Kind) []cluster.Record) bool {
	return slices.ContainsFunc(catalog.All, func(d *systems.Definition) bool {
		switch {
		case d.Operator == nil || !slices.Contains(d.Operator.Leases, name):
			return false
		case d.Resource != nil:
			return len(recordsOf(d.Resource.GroupKind())) > 0
		}
		return slices.ContainsFunc(recordsOf(cluster.KindPod), func(record cluster.Record) bool {
			pod, isPod := record.(*cluster.Pod)
			return isPod && d.Operator.Runs(pod)
		})
	})
}

// awaitOperator returns when the feed's Lease is worth watching, or ctx has ended.
func (f *feed) awaitOperator(ctx context.Context) {
	const whileListing = 100 * time.Millisecond
	for interval := time.Duration(0); kubeclient.Pause(ctx, interval); {
		// The first evaluation waits for this feed, which can answer only after the others.
		othersAnswered := !slices.ContainsFunc(f.live.feeds, func(other *feed) bool {
			return other.kind.Name != cluster.KindLease && other.neverAnswered()
		})
		switch {
		case wantsLease(f.kind.catalog, f.selection.Name, f.live.recordsOf):
			return
		case othersAnswered:
			f.absent(ErrNotInstalled)
			interval = f.live.pollInterval()
		default:
			interval = whileListing
		}
	}
}

func (l *Live) recordsOf(kind cluster.Kind) []cluster.Record {
	var records []cluster.Record
	for _, f := range l.feeds {
		if f.kind.Name == kind {
			records = append(records, f.store.all()...)
		}
	}
	return records
}
