package site

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/common/version"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/gate/rebalance"
	"github.com/holdpoint/holdpoint/internal/output/guard"
	"github.com/holdpoint/holdpoint/internal/output/metrics"
	"github.com/holdpoint/holdpoint/internal/site/leader"
)

// GatekeeperOptions says what a Gatekeeper writes. For files, only FailClosed
// and Metrics apply.
type GatekeeperOptions struct {
	ClearAfter time.Duration
	FailClosed bool
	// ClusterOperator is empty for none, and so may its OwnerClusterRole be.
	ClusterOperator, OwnerClusterRole string
	// Rebalance moves pods only in the namespaces that it lists. Listing any implies LeaderElect.
	Rebalance   rebalance.Policy
	LeaderElect bool
	Timings     leader.Timings
	// GuardMode is empty for no guard.
	GuardMode        v1.GuardMode
	GuardExemptUsers []string
	Metrics          *metrics.Exporter
}

// Gatekeeper is a Watcher that also writes, while it is the leader: the state,
// the ClusterOperator and the rebalancer's moves.
type Gatekeeper struct {
	*Watcher
	// Guard is nil unless the options ask for it. It answers on every replica.
	Guard *guard.Guard

	metrics *metrics.Exporter
	// Each of these is nil unless the options ask for it.
	election  *leader.Election
	rebalance func(context.Context)
}

// Gatekeeper returns a Gatekeeper that has no evaluation until it runs. It
// records Events until ctx ends.
func (s *Site) Gatekeeper(ctx context.Context, o GatekeeperOptions) (*Gatekeeper, error) {
	g := &Gatekeeper{metrics: o.Metrics}
	s.guards = o.GuardMode != ""
	options := gate.Options{FailClosed: o.FailClosed, Evaluated: o.Metrics.Evaluated, Log: s.Log}
	var events record.EventRecorder
	var err error
	// For files time stands still, so a wait for the gate to clear would never end.
	if s.Connection != nil {
		options.ClearAfter, events = o.ClearAfter, s.Connection.eventRecorder(ctx)
	}
	if o.ClusterOperator != "" {
		options.Operator, err = gate.NewOperator(s.Connection.config, gate.OperatorOptions{
			Name: o.ClusterOperator, OwnerClusterRole: o.OwnerClusterRole, Version: version.Version,
			State: s.State, Follow: s.followOptions(o.Metrics.RequestFailed), Events: events, Log: s.Log,
		})
		if err != nil {
			return nil, err
		}
	}
	if g.Watcher, err = s.newWatcher(ctx, options, o.Metrics.RequestFailed); err != nil {
		return nil, err
	}

	if o.GuardMode != "" {
		g.Guard = s.newGuard(g.Watcher, o, events)
		g.guardStatus = g.Guard.Status
	}

	rebalances := len(o.Rebalance.Namespaces) > 0
	if o.LeaderElect || rebalances {
		if g.election, err = leader.New(s.Connection.Client.CoordinationV1(), s.State, o.Timings, s.Log); err != nil {
			return nil, err
		}
		g.trouble = g.election.Trouble
	}
	if rebalances {
		g.rebalance = rebalance.New(rebalance.Options{
			Policy: o.Rebalance, Client: s.Connection.Client, Store: s.store(s.State),
			Latest: g.evaluation, Recorder: events, Registerer: o.Metrics.Registry, Logger: s.Log,
		}).Run
	}
	return g, nil
}

func (c *Connection) eventRecorder(ctx context.Context) record.EventRecorder {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: c.Client.CoreV1().Events("")})
	return broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "holdpoint"})
}

// Run evaluates, and writes whenever it leads, until ctx ends or the election fails.
func (g *Gatekeeper) Run(ctx context.Context) error {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watching.Go(func() { g.Watcher.Run(ctx) })
	if g.Guard != nil {
		watching.Go(func() { g.Guard.Run(ctx) })
	}

	lead := func(term context.Context) {
		g.metrics.Leading(true)
		g.Loop.Lead(term, g.rebalance)
		g.metrics.Leading(false)
		// A term that ends before the process does was lost, and must write no more.
		if ctx.Err() != nil {
			g.Loop.Flush(context.WithoutCancel(term))
		}
	}
	if g.election == nil {
		lead(ctx)
		return nil
	}
	return g.election.Run(ctx, lead)
}
