package main

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// watchCluster is check --wait on a live cluster. It watches, so that waiting
// costs the API server one list and sees progress as it happens.
func (f *checkFlags) watchCluster(ctx context.Context, env *environment) (*finding.Report, error) {
	c, err := env.connect()
	if err != nil {
		return nil, err
	}
	w := env.newWatching(c, c.inside)
	w.live = source.NewLive(c.api, source.LiveOptions{
		Scope: env.scope(), StaleAfter: env.flags.staleAfter, Changed: func() {}, Failed: func(string, string) {}, Log: env.log,
	})
	var latest atomic.Pointer[engine.Evaluation]
	var sources sync.WaitGroup
	defer sources.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	sources.Go(func() { w.run(ctx, latest.Load, func() {}) })

	policy := env.policy()
	// Any evaluation may be the last word.
	policy.OneShot = true
	var memory engine.Memory
	recalled := false
	return f.await(ctx, env, func() (*finding.Report, error) {
		// Without the exporter's clocks an old fault could look young.
		if !recalled {
			stored, err := env.readState(ctx, c, &engine.Inputs{})
			if err != nil {
				return f.noAnswer(err), nil
			}
			memory, recalled = stored, true
		}
		inputs, waiting := w.inputs()
		if waiting != nil {
			return f.noAnswer(waiting), nil
		}
		var evaluation engine.Evaluation
		evaluation, memory = engine.Evaluate(inputs, memory, policy, engine.At(time.Now()))
		latest.Store(&evaluation)
		return f.scoped(evaluation.Report)
	})
}
