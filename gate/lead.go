package gate

import (
	"context"
	"sync"
	"time"

	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

const (
	requestTimeout = 15 * time.Second
	retryAfter     = 2 * time.Second
)

// Lead writes the state and the ClusterOperator until ctx ends. It reads both
// first, and leaves them as they are when it stops. act, which may be nil,
// runs alongside once the evaluations reflect what was read.
func (l *Loop) Lead(ctx context.Context, act func(context.Context)) {
	term := l.terms.Add(1)
	var writers sync.WaitGroup
	defer writers.Wait()
	if l.options.Operator != nil {
		writers.Go(func() { l.options.Operator.keep(ctx, l, term) })
	}
	l.loadStored(ctx, term)
	for p := l.published.Load(); p.term < term; p = l.published.Load() {
		select {
		case <-ctx.Done():
			return
		case <-p.superseded:
		}
	}
	if l.options.State != nil {
		writers.Go(func() { l.keepState(ctx) })
	}
	if act != nil {
		act(ctx)
	}
	<-ctx.Done()
}

// storedState is what an earlier process, or leader, left behind.
type storedState struct {
	term           int64
	err            error
	clocks         engine.Clocks
	latch          latch
	operatorClosed bool
}

// loadStored hands Run each attempt to read what was left, until one succeeds.
func (l *Loop) loadStored(ctx context.Context, term int64) {
	for {
		r := l.readStored(ctx)
		r.term = term
		select {
		case <-ctx.Done():
			return
		case l.loaded <- r:
		}
		if r.err == nil || !kubeclient.Pause(ctx, retryAfter) {
			return
		}
	}
}

func (l *Loop) readStored(ctx context.Context) (r storedState) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if l.options.Operator != nil {
		if r.operatorClosed, r.err = l.options.Operator.closed(ctx); r.err != nil {
			return r
		}
	}
	if l.options.State != nil {
		var contents state.Contents
		if contents, r.err = l.options.State.Store.Load(ctx); r.err != nil {
			return r
		}
		// What does not decode is left out here, and reported by stateTrouble.
		_ = state.Decode(contents, state.ClocksKey, &r.clocks)
		_ = state.Decode(contents, state.GateKey, &r.latch)
	}
	return r
}

func (l *Loop) applyStored(r storedState) {
	if r.term < l.term {
		return
	}
	l.loadErr = r.err
	if r.err != nil {
		return
	}
	l.term, l.latch = r.term, l.latch.recall(r.latch, r.operatorClosed)
	if len(r.clocks) > 0 {
		l.memory = l.memory.Recall(r.clocks)
	}
}
