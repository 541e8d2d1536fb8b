// Package gate runs the evaluation loop, gives its verdict inertia, and keeps
// the result in a ClusterOperator and in the state.
package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// Options configures a Loop.
type Options struct {
	// Policy is asked at each evaluation, as the configuration may reload.
	Policy func() engine.Policy
	// Now gives the time of an evaluation.
	Now        func() engine.Moment
	ClearAfter time.Duration
	FailClosed bool
	// State and Operator may each be nil.
	State    *state.Mirror
	Operator *Operator
	// Evaluated is told of each evaluation, and must not block.
	Evaluated func(took time.Duration, stateUsable bool)
	Log       *slog.Logger
}

// Loop evaluates on change and on a slow tick, and publishes the outcome.
// Every replica runs it; only the leader also calls Lead.
type Loop struct {
	options   Options
	poked     signal
	pokes     atomic.Int64
	loaded    chan storedState
	terms     atomic.Int64
	published atomic.Pointer[publication]
	// stateFailure is why the state could not be written.
	stateFailure atomic.Pointer[error]

	// The rest belongs to Run.
	memory engine.Memory
	latch  latch
	term   int64
	// loadErr is why the stored state has not been read, if it has not.
	loadErr   error
	keyErrors keyErrors
}

// publication is an evaluation with all that the writers need. It is immutable.
type publication struct {
	// evaluation is nil before the first, and waiting then says why.
	evaluation *engine.Evaluation
	waiting    error
	clocks     engine.Clocks
	latch      latch
	// term is that of the latest storedState that went into it.
	term int64
	// pokes is how many changes had been announced when its inputs were read.
	pokes      int64
	superseded chan struct{}
}

// signal is a wake-up call that never blocks and never queues.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

var errNotLoaded = errors.New("the gate's last position has not been read yet")

// NewLoop returns a Loop that has no evaluation until it runs.
func NewLoop(options Options) *Loop {
	l := &Loop{options: options, poked: newSignal(), loaded: make(chan storedState), loadErr: errNotLoaded}
	l.published.Store(&publication{waiting: errNotLoaded, superseded: make(chan struct{})})
	return l
}

// Poke asks for an evaluation soon. It does not block.
func (l *Loop) Poke() {
	l.pokes.Add(1)
	l.poked.send()
}

// CatchUp returns once Latest reflects every change seen so far, which the
// debounce may be holding back.
func (l *Loop) CatchUp(ctx context.Context) error {
	for seen := l.pokes.Load(); ; {
		p := l.published.Load()
		if p.evaluation == nil || p.pokes >= seen {
			return nil
		}
		select {
		case <-p.superseded:
		case <-ctx.Done():
			return errors.New("the latest changes have not been evaluated yet")
		}
	}
}

// Latest returns the latest evaluation, or why there is none yet.
func (l *Loop) Latest() (*engine.Evaluation, error) {
	p := l.published.Load()
	return p.evaluation, p.waiting
}

// Report returns the latest Report, or nil.
func (l *Loop) Report() *finding.Report {
	if evaluation, err := l.Latest(); err == nil {
		return evaluation.Report
	}
	return nil
}

// Updated returns a channel that closes when Latest has something newer.
func (l *Loop) Updated() <-chan struct{} { return l.published.Load().superseded }

// Run evaluates until ctx ends. inputs returns an error until there is enough
// for a first evaluation.
func (l *Loop) Run(ctx context.Context, inputs func() (engine.Inputs, error)) {
	var loading sync.WaitGroup
	defer loading.Wait()
	loading.Go(func() { l.loadStored(ctx, l.terms.Add(1)) })

	tick := time.NewTimer(0)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case r := <-l.loaded:
			l.applyStored(r)
		case <-l.poked:
		case <-tick.C:
		}
		began := time.Now()
		if err := l.evaluate(inputs); err != nil {
			l.publish(&publication{waiting: err})
			tick.Reset(100 * time.Millisecond)
			continue
		}
		rest, interval := pace(time.Since(began))
		tick.Reset(interval)
		kubeclient.Pause(ctx, rest)
	}
}

// pace spends a small, steady share of a core on evaluations. rest is the
// debounce, and interval is how late a grace or a waiver can end.
func pace(took time.Duration) (rest, interval time.Duration) {
	// An evaluation gets a hundredth of a core, as long as a change then shows within a second.
	const longestRest = 450 * time.Millisecond
	// A vast cluster gets a longer wait, and not a whole core.
	shortestRest := max(3*took/2, 100*time.Millisecond)
	return max(min(100*took, longestRest), shortestRest), min(max(200*took, time.Second), 10*time.Second)
}

func (l *Loop) evaluate(read func() (engine.Inputs, error)) error {
	began, pokes := time.Now(), l.pokes.Load()
	inputs, err := read()
	stillLoading := errors.Is(l.loadErr, errNotLoaded)
	switch {
	case err != nil && l.loadErr != nil && !stillLoading:
		return fmt.Errorf("%w; %w", l.loadErr, err)
	case err != nil:
		return err
	case stillLoading:
		return l.loadErr
	}
	stateTrouble := l.stateTrouble()
	for _, trouble := range []error{l.loadErr, stateTrouble, l.options.Operator.trouble()} {
		if trouble != nil {
			inputs.Notices = append(inputs.Notices, trouble.Error())
		}
	}
	moment := l.options.Now()
	evaluation, memory := engine.Evaluate(inputs, l.memory, l.options.Policy(), moment)
	report := evaluation.Report
	l.memory, l.latch = memory, l.latch.next(report, l.options.ClearAfter, moment.Now)
	report.Gate = l.options.position(l.latch, report, l.loadErr)

	l.logChanges(l.Report(), report)
	l.options.Evaluated(time.Since(began), stateTrouble == nil)
	l.publish(&publication{evaluation: &evaluation, clocks: memory.Clocks(), latch: l.latch, term: l.term, pokes: pokes})
	return nil
}

func (l *Loop) publish(p *publication) {
	p.superseded = make(chan struct{})
	close(l.published.Swap(p).superseded)
}

func (l *Loop) logChanges(before, after *finding.Report) {
	log := l.options.Log
	if before == nil || before.Verdict != after.Verdict || before.Gate.Upgradeable != after.Gate.Upgradeable {
		log.Info("Verdict", "verdict", after.Verdict, "upgradeable", after.Gate.Upgradeable, "summary", after.Summary)
	}
	for _, notice := range after.Notices {
		if before == nil || !slices.Contains(before.Notices, notice) {
			log.Error("Holdpoint needs attention", "err", notice)
		}
	}
}
