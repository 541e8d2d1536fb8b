package guard

import (
	"context"
	"sync"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// turns is a lock for each workload, whose wait a context can end.
type turns struct {
	mu sync.Mutex
	// taken has a channel for each turn that is under way, which closes at its end.
	taken map[cluster.Ref]chan struct{}
}

// take waits for the workload's turn, and returns the function that ends it.
func (t *turns) take(ctx context.Context, workload cluster.Ref) (func(), error) {
	for {
		ended, isOurs := t.try(workload)
		if isOurs {
			return func() { t.end(workload) }, nil
		}
		select {
		case <-ended:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (t *turns) try(workload cluster.Ref) (ended <-chan struct{}, isOurs bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if other := t.taken[workload]; other != nil {
		return other, false
	}
	if t.taken == nil {
		t.taken = map[cluster.Ref]chan struct{}{}
	}
	t.taken[workload] = make(chan struct{})
	return nil, true
}

func (t *turns) end(workload cluster.Ref) {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(t.taken[workload])
	delete(t.taken, workload)
}
