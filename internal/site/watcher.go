package site

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// versionInterval is how late a Report may learn that the API server was upgraded.
const versionInterval = 5 * time.Minute

// Watcher evaluates a Site whenever it changes. It writes nothing to the cluster.
type Watcher struct {
	Loop *gate.Loop

	site    *Site
	began   time.Time
	records records
	// state and waivers are nil if the Site has no state.
	state, waivers *state.Mirror
	version        atomic.Pointer[string]
	deprecated     atomic.Pointer[[]cluster.APIUse]
	// trouble gives a notice from the parts that write, or nil.
	trouble func() error
	// guardStatus is nil without a guard.
	guardStatus func() *v1.Guard
	running     sync.WaitGroup

	// latest belongs to the loop, which asks for the inputs and then for their
	// policy and their time.
	latest reading
}

// Watch returns a Watcher that logs no verdicts and feeds no metrics.
func (s *Site) Watch(ctx context.Context) (*Watcher, error) {
	options := gate.Options{Evaluated: func(time.Duration, bool) {}, Log: slog.New(slog.DiscardHandler)}
	return s.newWatcher(ctx, options, func(string, string) {})
}

// newWatcher completes the loop's options. failed is told of each request that fails.
func (s *Site) newWatcher(ctx context.Context, options gate.Options, failed func(resource, verb string)) (*Watcher, error) {
	w := &Watcher{site: s, began: time.Now(), trouble: func() error { return nil }}
	w.version.Store(new(""))
	w.deprecated.Store(new([]cluster.APIUse))
	if s.hasState() {
		w.state, w.waivers = s.mirror(s.State, failed), s.mirror(state.WaiversBeside(s.State), failed)
	}
	options.State = w.state
	options.Policy = func() engine.Policy { return w.latest.policy }
	options.Now = func() engine.Moment { return s.moment(w.latest.snapshot.Origin) }
	w.Loop = gate.NewLoop(options)

	if s.Connection != nil {
		w.records = &liveRecords{site: s, running: &w.running, options: source.LiveOptions{
			StaleAfter: s.StaleAfter, Changed: w.Loop.Poke, Failed: failed, Log: s.Log,
		}}
		return w, nil
	}
	policy := s.policy()
	snapshot, err := s.ReadFiles(ctx, source.FileOptions{Scope: s.scopeOf(policy)})
	if err != nil {
		return nil, err
	}
	w.records = &fileRecords{snapshot: snapshot, policy: policy}
	return w, nil
}

// Run follows every input and evaluates until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	defer w.running.Wait()
	if w.site.Connection != nil {
		w.running.Go(func() { w.followVersion(ctx) })
	}
	if w.state != nil {
		w.running.Go(func() { w.state.Run(ctx, w.Loop.Poke) })
		w.running.Go(func() { w.waivers.Run(ctx, w.Loop.Poke) })
	}
	if w.site.Prober != nil {
		w.running.Go(func() { w.site.Prober.Run(ctx, w.workloads, w.Loop.Poke) })
	}
	if w.site.Members != nil {
		w.running.Go(func() { w.site.Members.Run(ctx, w.workloadsAndCatalog, w.Loop.Poke) })
	}
	if w.site.Asker != nil {
		w.running.Go(func() { w.site.Asker.Run(ctx, w.workloads, w.Loop.Poke) })
	}
	w.Loop.Run(ctx, func() (engine.Inputs, error) { return w.inputs(ctx) })
}

// Cluster says which cluster the Reports are about.
func (w *Watcher) Cluster() v1.Cluster {
	return v1.Cluster{Name: w.site.name(), Version: *w.version.Load()}
}

// evaluation returns nil before the first.
func (w *Watcher) evaluation() *engine.Evaluation {
	evaluation, _ := w.Loop.Latest()
	return evaluation
}

func (w *Watcher) workloads() []*cluster.Workload {
	if evaluation := w.evaluation(); evaluation != nil {
		return evaluation.Workloads.All
	}
	return nil
}

func (w *Watcher) workloadsAndCatalog() ([]*cluster.Workload, *systems.Catalog) {
	if evaluation := w.evaluation(); evaluation != nil {
		return evaluation.Workloads.All, evaluation.Disruption.Systems
	}
	return nil, nil
}

// followVersion keeps the last version that it was told while the API server is away.
func (w *Watcher) followVersion(ctx context.Context) {
	ticker := time.NewTicker(versionInterval)
	defer ticker.Stop()
	for {
		w.version.Store(new(cmp.Or(w.site.Connection.serverVersion(ctx), *w.version.Load())))
		w.Loop.Poke()
		w.deprecated.Store(new(w.site.deprecatedAPIs(ctx)))
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// inputs makes no request. It returns an error until there is enough to evaluate.
func (w *Watcher) inputs(ctx context.Context) (engine.Inputs, error) {
	var err error
	if w.latest, err = w.records.read(ctx, w.site.policy()); err != nil {
		return engine.Inputs{}, err
	}
	inputs := engine.Inputs{Cluster: w.Cluster(), Snapshot: w.latest.snapshot, DeprecatedAPIs: *w.deprecated.Load()}
	if w.site.Prober != nil {
		inputs.Probes = w.site.Prober.Probes()
	}
	if w.site.Members != nil {
		inputs.Snapshot = inputs.Snapshot.WithReplies(w.site.Members.Replies())
	}
	if w.guardStatus != nil {
		inputs.Guard = w.guardStatus()
	}
	if w.site.Asker != nil {
		inputs.Answers = w.site.Asker.Answers()
	}
	if w.latest.notice != "" {
		inputs.Notices = append(inputs.Notices, w.latest.notice)
	}
	for _, trouble := range []error{w.site.Config.Trouble(), w.trouble()} {
		if trouble != nil {
			inputs.Notices = append(inputs.Notices, trouble.Error())
		}
	}
	if w.state != nil {
		err = w.addMirroredState(&inputs)
	}
	return inputs, err
}

// addMirroredState returns an error while the state may yet arrive.
func (w *Watcher) addMirroredState(inputs *engine.Inputs) error {
	stored, stateErr := w.state.Contents()
	waivers, waiversErr := w.waivers.Contents()
	// Without its waivers a restart would close the gate for a moment.
	err := errors.Join(stateErr, waiversErr)
	if errors.Is(err, source.ErrNotRead) && time.Since(w.began) < w.site.StaleAfter {
		return err
	}
	if waiversErr != nil {
		inputs.Notices = append(inputs.Notices, waiversErr.Error())
	}
	// The journal may hold a move that this process has not seen.
	if stateErr != nil {
		inputs.BlindSpots = append(inputs.BlindSpots, v1.BlindSpot{Message: stateErr.Error()})
	}
	w.site.addStored(inputs, stored, waivers)
	return nil
}
