package source

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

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
	// last is the latest Snapshot, or nil, and touched has the namespaces that have changed since.
	last    *cluster.Snapshot
	touched sets.Set[string]
	// apiServices tells the feeds which API groups are installed.
	apiServices *feed
	owners      ownerFeeds
}

// NewLive returns a Live that has nothing until it runs.
func NewLive(api *API, options LiveOptions) *Live {
	l := &Live{LiveOptions: options, api: api, started: time.Now(), touched: sets.New[string](), owners: newOwnerFeeds()}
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
		feeds = append(feeds, &feed{live: l, kind: kind, selection: selection, store: newRecordStore(l.Changed)})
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
	if err := l.cover(&origin, l.feeds, now); err != nil {
		return nil, err
	}
	// Several selections can have the same ConfigMap, or the same owner.
	var plain, overlapping []*feed
	for _, f := range l.feeds {
		if f.kind.Name == cluster.KindConfigMap {
			overlapping = append(overlapping, f)
		} else {
			plain = append(plain, f)
			f.store.takeTouched(l.touched)
		}
	}
	changed := map[string][]cluster.Record{}
	for namespace := range l.touched {
		changed[namespace] = recordsIn(namespace, plain)
	}
	ofOwners := l.owners.follow(l, changed)
	if err := l.cover(&origin, ofOwners, now); err != nil {
		return nil, err
	}
	overlapping = append(overlapping, ofOwners...)
	for _, f := range overlapping {
		f.store.takeTouched(l.touched)
	}
	for namespace := range l.touched {
		records, isRead := changed[namespace]
		if !isRead {
			records = recordsIn(namespace, plain)
		}
		changed[namespace] = append(records, distinct(recordsIn(namespace, overlapping))...)
	}
	clear(l.touched)
	l.last = cmp.Or(l.last, &cluster.Snapshot{}).Update(origin, changed, l.recordsOf(cluster.KindLease))
	return l.last, nil
}

func recordsIn(namespace string, feeds []*feed) []cluster.Record {
	var records []cluster.Record
	for _, f := range feeds {
		records = f.store.appendTo(records, namespace)
	}
	return records
}

// cover adds the coverage of some feeds to an origin.
func (l *Live) cover(origin *cluster.Origin, feeds []*feed, now time.Time) error {
	for _, f := range feeds {
		coverage := f.coverage(now)
		if coverage.Availability == cluster.Unsynced && f.neverAnswered() && l.last == nil && now.Sub(l.started) < l.StaleAfter {
			return fmt.Errorf("the first evaluation is waiting: %s", coverage.Cause)
		}
		if coverage.Availability == cluster.Synced && f.interrupted(now) {
			origin.Interruption = "the connection to the API server is broken, so pods may have gone unseen; ask again once it is back"
		}
		if other, ok := origin.Coverage[f.kind.Name]; ok {
			coverage = worse(other, coverage)
		}
		origin.Coverage[f.kind.Name] = coverage
	}
	return nil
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
