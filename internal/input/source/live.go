package source

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// LiveOptions configures a Live.
type LiveOptions struct {
	Scope      Scope
	StaleAfter time.Duration
	// Changed is called, and must not block, when a Snapshot would differ.
	Changed func()
	// Failed is called for each request that fails.
	Failed func(resource, verb string)
	Log    *slog.Logger
}

// Live keeps the records of a cluster current by watching it.
type Live struct {
	LiveOptions
	api     *API
	feeds   []*feed
	started time.Time
	// hasAnswered is true after the first Snapshot.
	hasAnswered bool
	// apiServices tells the feeds which API groups are installed.
	apiServices *feed
	owners      ownerFeeds
}

// NewLive returns a Live that has nothing until it runs.
func NewLive(api *API, options LiveOptions) *Live {
	l := &Live{LiveOptions: options, api: api, started: time.Now(), owners: newOwnerFeeds()}
	if len(options.Scope.Kinds) > 0 {
		options.Scope.Kinds = append(slices.Clip(options.Scope.Kinds), cluster.KindAPIService)
	}
	for _, kind := range Kinds(options.Scope) {
		l.feeds = append(l.feeds, l.feedsOf(kind)...)
		if kind.Name == cluster.KindAPIService {
			l.apiServices = l.feeds[len(l.feeds)-1]
		}
	}
	return l
}

func (l *Live) feedsOf(kind Kind) []*feed {
	var feeds []*feed
	for _, selection := range l.Scope.Selections(kind) {
		feeds = append(feeds, &feed{live: l, kind: kind, selection: selection, store: &recordStore{changed: l.Changed}})
	}
	return feeds
}

// Run watches until ctx ends.
func (l *Live) Run(ctx context.Context) {
	var feeds sync.WaitGroup
	feeds.Go(func() { l.owners.run(ctx) })
	for _, f := range l.feeds {
		feeds.Go(func() { f.run(ctx) })
	}
	feeds.Wait()
}

// Snapshot returns the cluster as last heard of, without a request. It returns
// an error while a first list may yet arrive; later, its lack is coverage. Only one
// goroutine may call it.
func (l *Live) Snapshot(now time.Time) (*cluster.Snapshot, error) {
	origin := cluster.Origin{Coverage: cluster.Coverage{}, Namespaces: l.Scope.Namespaces}
	size, err := l.cover(&origin, l.feeds, now)
	if err != nil {
		return nil, err
	}
	records := make([]cluster.Record, 0, size+size/32)
	var configMaps []cluster.Record
	for _, f := range l.feeds {
		if f.kind.Name == cluster.KindConfigMap {
			configMaps = f.store.appendTo(configMaps)
		} else {
			records = f.store.appendTo(records)
		}
	}
	ofOwners := l.owners.follow(l, ownersAmong(l.Scope, records).Kinds())
	if _, err := l.cover(&origin, ofOwners, now); err != nil {
		return nil, err
	}
	var owners []cluster.Record
	for _, f := range ofOwners {
		owners = f.store.appendTo(owners)
	}
	l.hasAnswered = true
	return cluster.NewSnapshot(origin, append(records, distinct(append(configMaps, owners...))...)), nil
}

// cover adds the coverage of some feeds to an origin, and counts their records.
func (l *Live) cover(origin *cluster.Origin, feeds []*feed, now time.Time) (size int, err error) {
	for _, f := range feeds {
		coverage := f.coverage(now)
		if coverage.Availability == cluster.Unsynced && f.neverAnswered() && !l.hasAnswered && now.Sub(l.started) < l.StaleAfter {
			return 0, fmt.Errorf("the first evaluation is waiting: %s", coverage.Cause)
		}
		if coverage.Availability == cluster.Synced && f.interrupted(now) {
			origin.Interruption = "the connection to the API server is broken, so pods may have gone unseen; ask again once it is back"
		}
		if other, ok := origin.Coverage[f.kind.Name]; ok {
			coverage = worse(other, coverage)
		}
		origin.Coverage[f.kind.Name] = coverage
		size += f.store.size()
	}
	return size, nil
}

// distinct drops the repeats that overlapping selections give.
func distinct(records []cluster.Record) []cluster.Record {
	byAddress := func(a, b cluster.Record) int { return a.Metadata().Ref().Compare(b.Metadata().Ref()) }
	slices.SortStableFunc(records, byAddress)
	return slices.CompactFunc(records, func(a, b cluster.Record) bool { return byAddress(a, b) == 0 })
}

// isController reports whether any StatefulSet or pod names a kind as its controller.
func (l *Live) isController(kind Kind) bool {
	isOwned := func(record cluster.Record) bool { return record.Metadata().Owner().Kind == kind.Name }
	return kind.catalog.OfResource(kind.Name) != nil &&
		(slices.ContainsFunc(l.recordsOf(cluster.KindStatefulSet), isOwned) || slices.ContainsFunc(l.recordsOf(cluster.KindPod), isOwned))
}
