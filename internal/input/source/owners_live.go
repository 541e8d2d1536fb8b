package source

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// ownerFeeds watches each kind for as long as one of its resources owns a stateful workload.
type ownerFeeds struct {
	byKind map[cluster.Kind]ownerWatch
	// owners has those of each namespace that has any.
	owners map[string]*Owners
	// starts hands a new watch to run, which has the context.
	starts chan ownerWatch
}

type ownerWatch struct {
	feeds []*feed
	// unwanted is closed to end it.
	unwanted chan struct{}
}

func newOwnerFeeds() ownerFeeds {
	return ownerFeeds{byKind: map[cluster.Kind]ownerWatch{}, owners: map[string]*Owners{}, starts: make(chan ownerWatch, maxOwnerKinds)}
}

// follow takes in the records of the namespaces that have changed. It returns the feeds
// of the kinds that own something, and ends those of the others. It does not wait.
func (o ownerFeeds) follow(l *Live, changed map[string][]cluster.Record) []*feed {
	for namespace, records := range changed {
		if o.owners[namespace] = ownersAmong(l.Scope, records); len(o.owners[namespace].uids) == 0 {
			delete(o.owners, namespace)
		}
	}
	all := NewOwners(l.Scope)
	for _, owners := range o.owners {
		maps.Copy(all.uids, owners.uids)
	}
	kinds := all.Kinds()
	for name, watch := range o.byKind {
		if !slices.ContainsFunc(kinds, func(kind Kind) bool { return kind.Name == name }) {
			for _, f := range watch.feeds {
				f.store.takeTouched(l.touched)
				l.touched.Insert(f.store.namespaces()...)
			}
			close(watch.unwanted)
			delete(o.byKind, name)
		}
	}
	var feeds []*feed
	for _, kind := range kinds {
		watch, isWatched := o.byKind[kind.Name]
		if !isWatched {
			watch = ownerWatch{feeds: l.feedsOf(kind), unwanted: make(chan struct{})}
			select {
			case o.starts <- watch:
				o.byKind[kind.Name] = watch
			default:
			}
		}
		feeds = append(feeds, watch.feeds...)
	}
	return feeds
}

func (o ownerFeeds) run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case watch := <-o.starts:
			running.Go(func() { watch.run(ctx) })
		}
	}
}

func (w ownerWatch) run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for _, f := range w.feeds {
		running.Go(func() { f.run(ctx) })
	}
	select {
	case <-ctx.Done():
	case <-w.unwanted:
	}
}
