package gate

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

func TestCatchUpOutwaitsTheDebounce(t *testing.T) {
	t.Parallel()
	var snapshot atomic.Pointer[cluster.Snapshot]
	snapshot.Store(fixture.New("a").Snapshot())
	loop := NewLoop(Options{
		Policy:    func() engine.Policy { return engine.Policy{} },
		Now:       func() engine.Moment { return engine.At(fixture.At(0)) },
		Evaluated: func(time.Duration, bool) {},
		Log:       slog.New(slog.DiscardHandler),
	})
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	running.Go(func() {
		loop.Run(ctx, func() (engine.Inputs, error) { return engine.Inputs{Snapshot: snapshot.Load()}, nil })
	})
	for updated := loop.Updated(); loop.Report() == nil; updated = loop.Updated() {
		select {
		case <-updated:
		case <-ctx.Done():
			t.Fatal("no first evaluation")
		}
	}

	snapshot.Store(fixture.New("a", "b").Snapshot())
	loop.Poke()
	if err := loop.CatchUp(ctx); err != nil || loop.Report().Totals.Nodes != 2 {
		t.Errorf("%d nodes after catching up, want 2; error: %v", loop.Report().Totals.Nodes, err)
	}
}
