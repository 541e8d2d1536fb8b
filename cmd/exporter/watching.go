package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/input/zookeeper"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// requestTimeout bounds a command's own requests, so that none hangs.
const requestTimeout = 30 * time.Second

// watching gathers the inputs of one evaluation after another, for serve and
// check --wait. Any of its sources may be nil.
type watching struct {
	env            *environment
	began          time.Time
	live           *source.Live
	files          *cluster.Snapshot
	prober         *zookeeper.Prober
	state, waivers *state.Mirror
}

func (e *environment) newWatching(c *connection, dialByDefault bool) *watching {
	w := &watching{env: e, began: time.Now(), prober: e.prober(dialByDefault)}
	if e.hasState() {
		w.state = state.NewMirror(state.NewStore(c.client.CoreV1(), e.state))
		w.waivers = state.NewMirror(state.NewStore(c.client.CoreV1(), state.WaiversBeside(e.state)))
	}
	return w
}

// run follows every source until ctx ends. latest gives the prober its targets.
func (w *watching) run(ctx context.Context, latest func() *engine.Evaluation, changed func()) {
	var sources sync.WaitGroup
	defer sources.Wait()
	if w.live != nil {
		sources.Go(func() { w.live.Run(ctx) })
	}
	if w.state != nil {
		sources.Go(func() { w.state.Run(ctx, changed) })
		sources.Go(func() { w.waivers.Run(ctx, changed) })
	}
	if w.prober != nil {
		w.prober.Run(ctx, func() []*cluster.Workload {
			if evaluation := latest(); evaluation != nil {
				return evaluation.Workloads.All
			}
			return nil
		}, changed)
	}
}

// inputs makes no request. It returns an error until there is enough to evaluate.
func (w *watching) inputs() (engine.Inputs, error) {
	inputs := engine.Inputs{Snapshot: w.files}
	if w.live != nil {
		var err error
		if inputs.Snapshot, err = w.live.Snapshot(time.Now()); err != nil {
			return inputs, err
		}
	}
	if w.prober != nil {
		inputs.Probes = w.prober.Probes()
	}
	if err := w.env.config.Trouble(); err != nil {
		inputs.Notices = append(inputs.Notices, err.Error())
	}
	if w.state == nil {
		return inputs, nil
	}
	stored, stateErr := w.state.Contents()
	waivers, waiversErr := w.waivers.Contents()
	// Without its waivers a restart would close the gate for a moment.
	if err := errors.Join(stateErr, waiversErr); errors.Is(err, kubeclient.ErrNotRead) && time.Since(w.began) < w.env.flags.staleAfter {
		return inputs, err
	}
	if waiversErr != nil {
		inputs.Notices = append(inputs.Notices, waiversErr.Error())
	}
	// The journal may hold a move that this process has not seen.
	if stateErr != nil {
		inputs.BlindSpots = append(inputs.BlindSpots, finding.BlindSpot{Message: stateErr.Error()})
	}
	w.env.addStored(&inputs, stored, waivers)
	return inputs, nil
}
