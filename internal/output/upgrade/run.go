// Package upgrade carries out drains and upgrades. It decides nothing: the simulator
// says which node is next and which pod may go, and this package does it and takes note.
package upgrade

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

const (
	// requestTimeout ends a request to an API server that has fallen silent.
	requestTimeout = 30 * time.Second
	// shortestRest keeps a busy cluster from making the run ask without pause.
	shortestRest = 250 * time.Millisecond
)

// Options are what a drain and an upgrade share.
type Options struct {
	Client kubeclient.Interface
	// These three mean what kubectl drain's flags do.
	IgnoreDaemonSets, DeleteEmptyDirData, Force bool
	// BeforeFailover is nil for no command.
	BeforeFailover *Command
	// Timeout is for one node. Zero is no limit.
	Timeout  time.Duration
	Progress *Progress
}

// RefusalError is a verdict that kept a run from beginning.
type RefusalError struct {
	Verdict v1.Verdict
	Why     string
}

func (r *RefusalError) Error() string { return fmt.Sprintf("%s: %s", r.Verdict, r.Why) }

// run is what the nodes of one drain or upgrade share.
type run struct {
	Options
	loop    *gate.Loop
	witness *witness
	leaving leaving
	// claim is nil for a drain.
	claim *claim
}

// OwnDrain is what the loop that is given to [Drain] must evaluate with.
func (o Options) OwnDrain() *disruption.OwnDrain { return &disruption.OwnDrain{Force: o.Force} }

// A check says what is still awaited, or "" for nothing. An error ends the wait.
type check func(context.Context, *engine.Evaluation) (awaited string, err error)

// await tries a check with each evaluation until it passes. subject is a node, or "" for the run.
func (r *run) await(ctx context.Context, subject string, try check) error {
	defer r.Progress.waiting(subject, "")
	awaited := "the cluster to be read"
	for {
		updated := r.loop.Updated()
		latest, err := r.tryLatest(ctx, try)
		if latest == "" || err != nil {
			return err
		}
		if ctx.Err() == nil {
			awaited = latest
			r.Progress.waiting(subject, awaited)
		}
		kubeclient.Pause(ctx, shortestRest)
		select {
		case <-updated:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return fmt.Errorf("%w, waiting for %s", context.Cause(ctx), awaited)
		}
	}
}

// tryLatest acts only on a view that is current, and only while the upgrade is this process's.
func (r *run) tryLatest(ctx context.Context, try check) (string, error) {
	if held, err := r.claim.held(); !held {
		return "the API server to renew the upgrade's Lease", err
	}
	caughtUp := r.loop.CatchUp(ctx)
	evaluation, unread := r.loop.Latest()
	if err := errors.Join(caughtUp, unread); err != nil {
		return fmt.Sprint("the cluster to be read: ", err), nil
	}
	switch report := evaluation.Report; {
	case report.Interruption != "":
		return "the API server: " + report.Interruption, nil
	case report.Blind():
		return "the cluster to be read: " + report.Summary, nil
	}
	return try(ctx, evaluation)
}

// failedRequest makes a wait of it. The rights were checked, so what is left may pass.
func failedRequest(err error) string { return "the API server: " + err.Error() }

func (r *run) withinTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("--timeout of %s has passed", r.Timeout))
}

// watch shows every evaluation to the witness, until the function that it returns is called.
func (r *run) watch(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watching sync.WaitGroup
	watching.Go(func() {
		for {
			updated, last := r.loop.Updated(), ctx.Err() != nil
			if evaluation, err := r.loop.Latest(); err == nil {
				r.witness.see(evaluation.Disruption)
			}
			if last {
				return
			}
			select {
			case <-updated:
			case <-ctx.Done():
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}
