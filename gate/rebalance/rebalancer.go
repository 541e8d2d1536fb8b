// Package rebalance moves a replica of a badly spread workload when an
// annotation on its claim consents. It is the only code in Holdpoint that can
// destroy data; docs/rebalancer.md states what it guarantees.
//
// Every decision is a pure function of the journal and the world: begin.go
// starts a move and machine.go advances it. A Rebalancer takes each decision
// twice, on the cache to see whether there is anything to do and then on a live
// read to do it, and kube.go does the I/O.
package rebalance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/tools/record"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/systems"
)

const (
	pollInterval = 500 * time.Millisecond
	retryDelay   = 2 * time.Second
	// passTimeout bounds the age of a read when the write that rests on it is
	// sent, even if the process was frozen in between.
	passTimeout = 20 * time.Second
	readTimeout = 15 * time.Second
)

// errJournal marks a failure to get or to write the journal.
var errJournal = errors.New("the journal is out of reach")

// api is the cluster, real or simulated.
type api interface {
	load(ctx context.Context) (state.Contents, error)
	save(ctx context.Context, previous, next string) error
	// read returns a namespace's records of the liveKinds, and the named nodes and volumes.
	read(ctx context.Context, catalog *systems.Catalog, namespace string, nodes, volumes []string) ([]cluster.Record, error)
	apply(ctx context.Context, e effect) error
	// dryRun returns the error that apply would, and changes nothing.
	dryRun(ctx context.Context, e effect) error
}

// Options are what a Rebalancer works with.
type Options struct {
	Policy
	Client kubeclient.Interface
	Store  *state.Store
	// Latest returns the latest evaluation, or nil before the first. Its Report
	// must be given the journal's Moves.
	Latest     func() *engine.Evaluation
	Recorder   record.EventRecorder
	Registerer prometheus.Registerer
	Logger     *slog.Logger
}

// Rebalancer carries plans out, one at a time.
type Rebalancer struct {
	policy   Policy
	api      api
	latest   func() *engine.Evaluation
	now      func() time.Time
	reporter *reporter

	led time.Time
	// resting is true when the journal was last seen to hold no move.
	resting bool
	// current is the move that the journal was last seen to hold.
	current *move
	queue   queue
}

// New returns a Rebalancer that does nothing until it is run.
func New(o Options) *Rebalancer {
	return &Rebalancer{
		policy: o.Policy, api: &kube{client: o.Client, store: o.Store}, latest: o.Latest, now: time.Now,
		reporter: newReporter(o.Recorder, o.Registerer, o.Logger),
	}
}

// Run works until ctx ends, which it must as soon as the leader lease is lost.
// A move that is under way then is left for the next leader.
func (r *Rebalancer) Run(ctx context.Context) {
	r.takeOver()
	for {
		delay := pollInterval
		switch advanced, err := r.pass(ctx); {
		case err != nil && ctx.Err() == nil:
			r.reporter.logger.Warn("The rebalancer will try again", "err", err)
			delay = retryDelay
		case advanced:
			delay = 0
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}

// takeOver forgets whatever was known in an earlier term as leader.
func (r *Rebalancer) takeOver() {
	r.led, r.resting, r.current, r.queue = r.now(), false, nil, queue{}
}

// pass takes at most one decision, and reports whether it wrote the journal.
func (r *Rebalancer) pass(ctx context.Context) (advanced bool, err error) {
	evaluation := r.latest()
	if evaluation == nil {
		return false, nil
	}
	w := &world{Policy: r.policy, Evaluation: *evaluation, now: r.now(), led: r.led}
	due := r.queue.due(w.requests(), w.now)
	if _, moving := w.Report.MoveUnderWay(); r.resting && !moving && due == nil && w.fenced() == nil {
		return false, nil
	}
	advanced, err = r.decide(ctx, w, due)
	if errors.Is(err, errJournal) && r.current != nil && w.fenceExpired(r.current) {
		err = errors.Join(err, r.liftUnrecorded(ctx, w, r.current))
	}
	return advanced, err
}

// decide reads the journal, and advances its move or begins one.
func (r *Rebalancer) decide(ctx context.Context, w *world, due []request) (advanced bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	contents, err := r.api.load(ctx)
	if err != nil {
		return false, fmt.Errorf("%w: %w", errJournal, err)
	}
	j, unusable := decodeJournal(contents)
	r.resting, r.current = j.Current == nil, j.Current
	if unusable != nil {
		// It may hold a move, so no fence can be taken for an orphan.
		for _, asked := range due {
			r.refuse(w, asked, "the journal cannot be used: "+unusable.Error())
		}
		return false, nil
	}
	swept := r.sweep(ctx, w, j.Current)
	switch stored := contents[state.JournalKey]; {
	case j.Current != nil:
		advanced, err = r.proceed(ctx, w, j, stored)
	case swept == nil:
		advanced, err = r.begin(ctx, w, j, stored, due)
	}
	return advanced, errors.Join(swept, err)
}

func (r *Rebalancer) proceed(ctx context.Context, cached *world, j journal, stored string) (bool, error) {
	if cached.advance(j).idle() {
		return false, nil
	}
	w := r.refresh(ctx, cached, j.Current.Workload, j.Current.Fence)
	d := w.advance(j)
	if err := r.perform(ctx, d.effects); err != nil {
		r.reporter.willRetry(w, j.Current, err)
		return false, err
	}
	if d.next == nil {
		return false, w.unread
	}
	return true, r.commit(ctx, w, stored, d.next)
}

// begin writes down the first move that is asked for and not refused.
func (r *Rebalancer) begin(ctx context.Context, cached *world, j journal, stored string, due []request) (bool, error) {
	for _, asked := range due {
		if _, refusal := cached.propose(&j, cached.Workloads.At(asked.workload)); refusal != "" {
			r.refuse(cached, asked, refusal)
			continue
		}
		w := r.refresh(ctx, cached, asked.workload, nil)
		if w.unread != nil {
			r.refuse(cached, asked, w.unread.Error())
			continue
		}
		workload := w.Workloads.At(asked.workload)
		if workload == nil || w.requestOf(workload).fingerprint != asked.fingerprint {
			continue
		}
		m, refusal := w.propose(&j, workload)
		if refusal == "" {
			refusal = r.dryRun(ctx, w.effectsToDryRun(m))
		}
		if refusal != "" {
			r.refuse(w, asked, refusal)
			continue
		}
		j.Current, r.resting = m, false
		r.queue.forget(asked)
		return true, r.commit(ctx, w, stored, &j)
	}
	return false, nil
}

func (r *Rebalancer) refresh(ctx context.Context, cached *world, workload v1.Workload, nodes []string) *world {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	volumes := cached.volumesOf(workload)
	live, err := r.api.read(ctx, cached.grouping().Catalog(), workload.Namespace, nodes, volumes)
	if err != nil {
		blind := *cached
		blind.unread = err
		return &blind
	}
	return cached.refreshed(workload.Namespace, nodes, volumes, live)
}

func (r *Rebalancer) dryRun(ctx context.Context, effects []effect) (refusal string) {
	for _, e := range effects {
		if err := r.api.dryRun(ctx, e); err != nil {
			return fmt.Sprintf("the API server would not %s: %v", e, err)
		}
	}
	return ""
}

func (r *Rebalancer) perform(ctx context.Context, effects []effect) error {
	for _, e := range effects {
		if err := r.api.apply(ctx, e); err != nil {
			return fmt.Errorf("cannot %s: %w", e, err)
		}
		r.reporter.performed(e)
	}
	return nil
}

// commit fails if anyone has written the journal since it was read.
func (r *Rebalancer) commit(ctx context.Context, w *world, stored string, next *journal) error {
	text, err := json.Marshal(next)
	if err != nil {
		return err
	}
	err = r.api.save(ctx, stored, string(text))
	if errors.Is(err, state.ErrChanged) {
		return err
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errJournal, err)
	}
	r.current = next.Current
	r.reporter.advanced(w, next)
	return nil
}

func (r *Rebalancer) refuse(w *world, asked request, why string) {
	if r.queue.refused(asked, why, w.now) {
		r.reporter.refused(w, asked, why)
	}
}
