// Package leader runs a function only while this process holds a Lease.
package leader

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	libraryelection "github.com/openshift/library-go/pkg/config/leaderelection"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// Timings are those of client-go's leader election.
type Timings struct {
	LeaseDuration, RenewDeadline, RetryPeriod time.Duration
}

// DefaultTimings are OpenShift's, which ride out an API server's restart.
func DefaultTimings() Timings {
	defaults := libraryelection.LeaderElectionDefaulting(configv1.LeaderElection{}, "unused", "unused")
	return Timings{defaults.LeaseDuration.Duration, defaults.RenewDeadline.Duration, defaults.RetryPeriod.Duration}
}

// Election is one process's part in electing a leader.
type Election struct {
	lock    *lock
	timings Timings
	log     *slog.Logger
}

// New returns an Election for a Lease. It makes no request.
func New(client coordinationv1.LeasesGetter, lease types.NamespacedName, timings Timings, log *slog.Logger) (*Election, error) {
	host, _ := os.Hostname()
	e := &Election{timings: timings, log: log, lock: &lock{LeaseLock: resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: lease.Namespace, Name: lease.Name},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}}}
	if _, err := e.elector(func(context.Context) {}); err != nil {
		return nil, fmt.Errorf("the --leader-elect timings do not fit together: %w", err)
	}
	return e, nil
}

func (e *Election) elector(elected func(context.Context)) (*leaderelection.LeaderElector, error) {
	// ReleaseOnCancel would give the Lease up before the writers had stopped.
	return leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          e.lock,
		LeaseDuration: e.timings.LeaseDuration, RenewDeadline: e.timings.RenewDeadline, RetryPeriod: e.timings.RetryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: elected, OnStoppedLeading: func() {}},
	})
}

// Trouble says why the Lease could not be read or written at the last try.
func (e *Election) Trouble() error {
	if failure := e.lock.failure.Load(); failure != nil {
		return fmt.Errorf("cannot use Lease %s, so this replica writes nothing: %w", e.lock.Describe(), *failure)
	}
	return nil
}

// Run calls lead for each term as leader, with a context that ends with the
// term and serves for Confirm. When ctx ends it waits for lead and then hands
// the Lease on.
func (e *Election) Run(ctx context.Context, lead func(context.Context)) error {
	for ctx.Err() == nil {
		if err := e.campaign(ctx, lead); err != nil {
			return err
		}
	}
	return nil
}

func (e *Election) campaign(ctx context.Context, lead func(context.Context)) error {
	campaign, abandon := context.WithCancel(ctx)
	defer abandon()
	terms, over := make(chan context.Context, 1), make(chan struct{})
	elector, err := e.elector(func(leading context.Context) { terms <- leading })
	if err != nil {
		return err
	}
	go func() {
		defer close(over)
		elector.Run(campaign)
	}()
	select {
	case <-over:
	case leading := <-terms:
		e.log.Info("Leading", "lease", e.lock.Describe())
		e.lock.usurped.Store(&abandon)
		lead(context.WithValue(leading, termKey{}, term{lock: e.lock, end: abandon}))
		e.lock.usurped.Store(nil)
		abandon()
		<-over
		e.log.Info("No longer leading", "lease", e.lock.Describe())
	}
	if ctx.Err() != nil && elector.IsLeader() {
		e.release(context.WithoutCancel(ctx))
	}
	return nil
}

func (e *Election) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	held, _, err := e.lock.Get(ctx)
	if err == nil && held.HolderIdentity == e.lock.Identity() {
		held.HolderIdentity, held.LeaseDurationSeconds = "", 1
		err = e.lock.Update(ctx, *held)
	}
	if err != nil {
		e.log.Warn("Cannot hand the Lease on; the next leader waits for it to expire", "err", err)
	}
}

// lock ends a term as soon as the Lease names another holder. client-go would
// go on trying to renew, and letting the writers write, until its deadline.
type lock struct {
	resourcelock.LeaseLock
	usurped atomic.Pointer[context.CancelFunc]
	failure atomic.Pointer[error]
}

func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.LeaseLock.Get(ctx)
	if end := l.usurped.Load(); end != nil && err == nil && record.HolderIdentity != l.Identity() {
		(*end)()
	}
	return record, raw, l.note(err)
}

func (l *lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.note(l.LeaseLock.Create(ctx, record))
}

func (l *lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.note(l.LeaseLock.Update(ctx, record))
}

// note remembers a refusal, which would otherwise leave no leader and no word of why.
func (l *lock) note(err error) error {
	if apierrors.IsForbidden(err) {
		l.failure.Store(&err)
	} else {
		l.failure.Store(nil)
	}
	return err
}
