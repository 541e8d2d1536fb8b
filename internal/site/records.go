package site

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// A record keeps only the values that the definitions in force asked for when
// it was read. To judge it by other definitions would take what it lacks for
// what the object lacks. So records and the policy that judges them come from
// one place, and change together.

// records is a source of Snapshots. Only the loop's goroutine may call it.
type records interface {
	// read makes no request. It returns the latest records, and the policy to
	// judge them by: the wanted one, if they were read as it requires.
	read(ctx context.Context, wanted engine.Policy) (reading, error)
}

// reading is a Snapshot with a policy that suits it.
type reading struct {
	snapshot *cluster.Snapshot
	policy   engine.Policy
	// notice says why the policy is not the wanted one, if that needs a person.
	notice string
}

// readsSameRecords reports whether records that were read for one policy suit another.
func readsSameRecords(a, b engine.Policy) bool {
	return a.Grouping.Systems == b.Grouping.Systems && slices.Equal(a.ImageConfigs, b.ImageConfigs)
}

// fileRecords were read once. Standard input cannot be read again.
type fileRecords struct {
	snapshot *cluster.Snapshot
	// policy is the one that they were read for.
	policy engine.Policy
}

func (f *fileRecords) read(_ context.Context, wanted engine.Policy) (reading, error) {
	r := reading{snapshot: f.snapshot, policy: wanted}
	if !readsSameRecords(f.policy, wanted) {
		r.policy.Grouping.Systems, r.policy.ImageConfigs = f.policy.Grouping.Systems, f.policy.ImageConfigs
		r.notice = "the files were read before systems or imageConfigs changed; restart Holdpoint to apply that change"
	}
	return r, nil
}

// liveRecords follows a cluster by watch. When a policy needs other records it
// starts new watches, and keeps the old ones and their policy in force until the
// new have listed everything, so that there is a verdict throughout.
type liveRecords struct {
	site    *Site
	options source.LiveOptions
	running *sync.WaitGroup
	// current is nil before the first Snapshot, and next unless watches are starting.
	current, next *watches
}

// watches are those of one scope.
type watches struct {
	live *source.Live
	// policy is the latest one that their records suit.
	policy engine.Policy
	stop   context.CancelFunc
}

func (l *liveRecords) read(ctx context.Context, wanted engine.Policy) (reading, error) {
	if l.next != nil && !readsSameRecords(l.next.policy, wanted) {
		l.next.stop()
		l.next = nil
	}
	if l.current != nil && readsSameRecords(l.current.policy, wanted) {
		l.current.policy = wanted
		return l.current.read()
	}
	if l.next == nil {
		l.next = l.start(ctx, wanted)
	}
	l.next.policy = wanted
	r, stillListing := l.next.read()
	switch {
	case stillListing != nil && l.current != nil:
		return l.current.read()
	case stillListing != nil:
		return reading{}, stillListing
	case l.current != nil:
		l.current.stop()
		l.site.Log.Info("The watches now follow the reloaded configuration")
	}
	l.current, l.next = l.next, nil
	return r, nil
}

func (l *liveRecords) start(ctx context.Context, policy engine.Policy) *watches {
	options := l.options
	options.Scope = l.site.scopeOf(policy)
	ctx, stop := context.WithCancel(ctx)
	w := &watches{live: source.NewLive(l.site.Connection.API, options), policy: policy, stop: stop}
	l.running.Go(func() { w.live.Run(ctx) })
	return w
}

func (w *watches) read() (reading, error) {
	snapshot, err := w.live.Snapshot(time.Now())
	return reading{snapshot: snapshot, policy: w.policy}, err
}
