package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"golang.org/x/time/rate"

	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/site/leader"
)

// A quiet cluster's clocks are stored at once, a busy one's once a minute.
const (
	clockWriteEvery = time.Minute
	clockWriteBurst = 5
	flushTimeout    = 2 * time.Second
)

// keepState stores the latch as soon as it changes, and the clocks lazily.
func (l *Loop) keepState(ctx context.Context) {
	defer l.stateFailure.Store(nil)
	lazily := rate.NewLimiter(rate.Every(clockWriteEvery), clockWriteBurst)
	var found keyErrors
	for {
		p := l.published.Load()
		contents, err := l.options.State.Contents()
		if err == nil {
			err = l.store(ctx, p, contents, &found, lazily)
		}
		switch {
		case ctx.Err() != nil:
			return
		case err == nil || errors.Is(err, state.ErrChanged):
			// The mirror will catch up, and bring another evaluation.
			l.stateFailure.Store(nil)
		default:
			l.stateFailure.Store(&err)
			kubeclient.Pause(ctx, retryAfter)
		}
		select {
		case <-ctx.Done():
			return
		case <-p.superseded:
		}
	}
}

// Flush stores the clocks that were still waiting their turn. It is for a
// process that stops while it leads, once Lead has returned.
func (l *Loop) Flush(ctx context.Context) {
	p := l.published.Load()
	if l.options.State == nil || p.term < l.terms.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	contents, err := l.options.State.Store.Load(ctx)
	if err == nil {
		err = l.store(ctx, p, contents, &keyErrors{}, rate.NewLimiter(0, 1))
	}
	if err != nil {
		l.options.Log.Warn("Cannot store the latest clocks; the next process estimates what they lack", "err", err)
	}
}

func (l *Loop) store(ctx context.Context, p *publication, contents state.Contents, found *keyErrors, lazily *rate.Limiter) error {
	// A publication that only says what the loop waits for has neither latch nor clocks.
	if p.evaluation == nil {
		return nil
	}
	found.update(contents)
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()

	latch, err := json.Marshal(p.latch)
	if err == nil && found.gate == nil && contents[state.GateKey] != string(latch) {
		err = l.swap(ctx, state.GateKey, contents[state.GateKey], string(latch))
	}
	if err != nil || found.clocks != nil || lazily.Tokens() < 1 {
		return err
	}
	clocks, err := state.EncodeClocks(p.clocks)
	if err == nil && contents[state.ClocksKey] != clocks && lazily.Allow() {
		err = l.swap(ctx, state.ClocksKey, contents[state.ClocksKey], clocks)
	}
	return err
}

// swap writes a key, unless another replica has become the leader.
func (l *Loop) swap(ctx context.Context, key, previous, next string) error {
	if err := leader.Confirm(ctx); err != nil {
		return err
	}
	return l.options.State.Store.Swap(ctx, key, previous, next)
}

// keyErrors is what is wrong with the keys of the state, which then must not
// be written. It remembers the contents, so as not to decode them again.
type keyErrors struct {
	contents     state.Contents
	gate, clocks error
}

func (k *keyErrors) update(contents state.Contents) {
	if !maps.Equal(k.contents, contents) {
		k.contents = contents
		k.gate = state.CheckGate(contents)
		k.clocks = state.Decode(contents, state.ClocksKey, &engine.Clocks{})
	}
}

// stateTrouble says why the state is not doing its job, if it is not.
func (l *Loop) stateTrouble() error {
	if l.options.State == nil {
		return nil
	}
	contents, err := l.options.State.Contents()
	if err != nil {
		return err
	}
	l.keyErrors.update(contents)
	location := l.options.State.Store.Location
	if err := errors.Join(state.WithRemedy(location, l.keyErrors.gate), state.WithRemedy(location, l.keyErrors.clocks)); err != nil {
		return fmt.Errorf("the state in ConfigMap %s is not used: %w", location, err)
	}
	if failure := l.stateFailure.Load(); failure != nil {
		return *failure
	}
	return nil
}
