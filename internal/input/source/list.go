package source

import (
	"context"
	"errors"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// maxListRestarts ends a list that is too slow ever to finish between two compactions.
const maxListRestarts = 3

// Snapshot lists every kind of a scope once. What cannot be read shows in the
// Snapshot's coverage.
func (a *API) Snapshot(ctx context.Context, scope Scope) *cluster.Snapshot {
	origin := cluster.Origin{Coverage: cluster.Coverage{}, Namespaces: scope.Namespaces}
	records := a.listAll(ctx, Kinds(scope), scope, origin.Coverage)
	records = append(records, a.listAll(ctx, ownersAmong(scope, records).Kinds(), scope, origin.Coverage)...)
	return cluster.NewSnapshot(origin, records)
}

// listAll lists some kinds at once, and notes how completely it could.
func (a *API) listAll(ctx context.Context, kinds []Kind, scope Scope, coverage cluster.Coverage) []cluster.Record {
	var records []cluster.Record
	var mu sync.Mutex
	var listing sync.WaitGroup
	for _, kind := range kinds {
		listing.Go(func() {
			var listed []cluster.Record
			covered := a.List(ctx, kind, scope, func(o object) error {
				listed = appendRecord(listed, kind.FromObject(o))
				return nil
			})
			mu.Lock()
			defer mu.Unlock()
			coverage[kind.Name], records = covered, append(records, listed...)
		})
	}
	listing.Wait()
	return records
}

// List visits each object of a kind within a scope once, holding only a page
// of them at a time, and says how completely it could.
func (a *API) List(ctx context.Context, kind Kind, scope Scope, visit func(Object) error) cluster.KindCoverage {
	kind, err := a.locate(ctx, kind, scope)
	if err != nil {
		return coverageAfter(&refusal{"discover", kind, Selection{}, err})
	}
	coverage := cluster.KindCoverage{Availability: cluster.Synced}
	visited := map[address]bool{}
	visitOnce := func(o object) error {
		at := address{o.GetNamespace(), o.GetName()}
		if visited[at] {
			return nil
		}
		visited[at] = true
		return visit(o)
	}
	for _, selection := range scope.Selections(kind) {
		// A compaction of etcd between two pages expires the list, which then starts again.
		_, err := a.list(ctx, kind, selection, visitOnce)
		for restarts := 0; expired(err) && restarts < maxListRestarts; restarts++ {
			_, err = a.list(ctx, kind, selection, visitOnce)
		}
		if err != nil {
			coverage = worse(coverage, coverageAfter(&refusal{"list", kind, selection, err}))
		}
	}
	return coverage
}

// expired reports whether the API server no longer has the version that was asked for.
func expired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }

func appendRecord(records []cluster.Record, record cluster.Record) []cluster.Record {
	if record == nil {
		return records
	}
	return append(records, record)
}

// coverageAfter is the coverage of a kind that an error kept from being read.
func coverageAfter(err error) cluster.KindCoverage {
	if refusal, ok := errors.AsType[*notGrantedError](err); ok {
		return cluster.KindCoverage{Availability: cluster.Forbidden, Cause: refusal.Error()}
	}
	switch {
	case errors.Is(err, ErrNotInstalled):
		return cluster.KindCoverage{Availability: cluster.NotInstalled}
	case errors.Is(err, errOutOfSight):
		return cluster.KindCoverage{Availability: cluster.NotProvided, Cause: errOutOfSight.Error()}
	case apierrors.IsForbidden(err):
		return cluster.KindCoverage{Availability: cluster.Forbidden, Cause: err.Error()}
	}
	return cluster.KindCoverage{Availability: cluster.Unsynced, Cause: err.Error()}
}

// worse combines the coverage of two selections of one kind.
func worse(a, b cluster.KindCoverage) cluster.KindCoverage {
	order := []cluster.Availability{cluster.NotInstalled, cluster.Synced, cluster.NotProvided, cluster.Unsynced, cluster.Stale, cluster.Forbidden}
	if slices.Index(order, b.Availability) > slices.Index(order, a.Availability) {
		return b
	}
	return a
}
