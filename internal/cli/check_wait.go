package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/site"
)

// remindAfter is how often --wait repeats what it is waiting for.
const remindAfter = 30 * time.Second

// watchCluster is check --wait on a live cluster. It watches, so that waiting
// costs the API server one list and sees progress as it happens.
func (f *checkFlags) watchCluster(ctx context.Context, env *environment) (*finding.Report, error) {
	s, err := env.liveSite()
	if err != nil {
		return nil, err
	}
	watcher, stop, err := startWatching(ctx, s)
	if err != nil {
		return nil, err
	}
	defer stop()
	updated := watcher.Loop.Updated()
	return f.await(ctx, env, func() (*finding.Report, error) {
		select {
		case <-ctx.Done():
		case <-updated:
		}
		updated = watcher.Loop.Updated()
		report, err := latestWithoutGate(ctx, watcher.Loop)
		if err != nil {
			return f.noAnswer(watcher.Cluster(), err), nil
		}
		return f.scoped(report)
	})
}

// startWatching follows a site until ctx ends or stop is called.
func startWatching(ctx context.Context, s *site.Site) (watcher *site.Watcher, stop func(), err error) {
	// Any evaluation may be the last word.
	s.Policy.OneShot = true
	if watcher, err = s.Watch(ctx); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { watcher.Run(ctx) })
	return watcher, func() {
		cancel()
		watching.Wait()
	}, nil
}

// latestWithoutGate returns a loop's Report as check gives it: the verdict alone.
func latestWithoutGate(ctx context.Context, loop *gate.Loop) (*finding.Report, error) {
	// A drain may follow the answer, which must not predate a change that has been seen.
	if err := loop.CatchUp(ctx); err != nil {
		return nil, err
	}
	evaluation, err := loop.Latest()
	if err != nil {
		return nil, err
	}
	report := *evaluation.Report
	// Without the exporter's clocks an old fault could look young.
	stateUnread := report.Gate.Upgradeable == v1.GateUnknown && report.Verdict != v1.Unknown
	if stateUnread {
		return nil, errors.New(report.Gate.Message)
	}
	report.Gate = nil
	return &report, nil
}

// await returns the first Report that passes or, without --wait or when ctx
// ends, the last. It says on standard error what it is waiting for. next blocks
// until there may be news, or ctx ends.
func (f *checkFlags) await(ctx context.Context, env *environment, next func() (*finding.Report, error)) (*finding.Report, error) {
	var last *finding.Report
	var said time.Time
	began := time.Now()
	for {
		report, err := next()
		if ctx.Err() != nil && last != nil {
			return last, nil
		}
		if err != nil || !f.wait || exitFor(report.Verdict, f.allowSettling) == nil {
			return report, err
		}
		// Until a check has run, the summary changes with each list that arrives.
		hasNews := last == nil || (report.Summary != last.Summary && len(report.Checks)+len(last.Checks) > 0)
		if hasNews || time.Since(said) >= remindAfter {
			said = time.Now()
			fmt.Fprintf(env.err, "Waiting (%s): %s: %s\n", time.Since(began).Round(time.Second), report.Verdict, finding.Printable(report.Awaited()))
		}
		last = report
	}
}
