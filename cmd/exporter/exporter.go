package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/output/kubeauth"
	"github.com/holdpoint/holdpoint/internal/output/metrics"
	"github.com/holdpoint/holdpoint/internal/output/server"
	"github.com/holdpoint/holdpoint/internal/site/leader"
)

// exporter is the parts of a serving process.
type exporter struct {
	env      *environment
	flags    *serveFlags
	metrics  *metrics.Exporter
	watching *watching
	loop     *gate.Loop

	// These are nil when serving files, and election also without --leader-elect.
	cluster  *connection
	events   record.EventRecorder
	election *leader.Election
	// rebalance is nil without --rebalance.namespaces.
	rebalance func(context.Context)
}

func newExporter(ctx context.Context, env *environment, flags *serveFlags) (*exporter, error) {
	e := &exporter{env: env, flags: flags, metrics: metrics.NewExporter()}
	env.flagPolicy.ExternalURL, env.flagPolicy.OneShot = flags.externalURL, env.fromFiles()
	options := gate.Options{
		Policy: env.policy, ClearAfter: flags.clearAfter, FailClosed: flags.failClosed,
		Evaluated: e.metrics.Evaluated, Log: env.log,
	}
	if env.fromFiles() {
		return e, e.wireFiles(ctx, options)
	}
	return e, e.wireCluster(ctx, options)
}

func (e *exporter) wireFiles(ctx context.Context, options gate.Options) error {
	snapshot, err := e.env.readFiles(ctx, source.FileOptions{Scope: e.env.scope()})
	if err != nil {
		return err
	}
	e.watching = e.env.newWatching(nil, false)
	e.watching.files = snapshot
	// Time stands still, so a wait would never end.
	options.Now, options.ClearAfter = func() engine.Moment { return e.env.moment(snapshot.Origin) }, 0
	e.loop = gate.NewLoop(options)
	return nil
}

func (e *exporter) wireCluster(ctx context.Context, options gate.Options) (err error) {
	env, flags := e.env, e.flags
	if e.cluster, err = env.connect(); err != nil {
		return err
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: e.cluster.client.CoreV1().Events("")})
	e.events = broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "holdpoint"})

	if flags.clusterOperator != "" {
		if options.Operator, err = gate.NewOperator(e.cluster.config, gate.OperatorOptions{
			Name: flags.clusterOperator, OwnerClusterRole: flags.ownerClusterRole, Version: version.Version,
			State: env.state, Events: e.events, Log: env.log,
		}); err != nil {
			return err
		}
	}
	if flags.leaderElect || flags.rebalancer.enabled() {
		if e.election, err = leader.New(e.cluster.client.CoordinationV1(), env.state, flags.timings, env.log); err != nil {
			return err
		}
	}
	e.watching = env.newWatching(e.cluster, true)
	options.State, options.Now = e.watching.state, func() engine.Moment { return env.moment(cluster.Origin{}) }
	e.loop = gate.NewLoop(options)
	e.rebalance = e.rebalancer()
	e.watching.live = source.NewLive(e.cluster.api, source.LiveOptions{
		Scope: env.scope(), StaleAfter: env.flags.staleAfter, Changed: e.loop.Poke, Failed: e.metrics.RequestFailed, Log: env.log,
	})
	return nil
}

// run serves until ctx ends or the listener fails.
func (e *exporter) run(ctx context.Context) error {
	e.env.log.Info("Starting Holdpoint", "version", version.Info())
	notifier, err := e.flags.alerting.notifier(e.flags.externalURL, e.metrics.Registry, e.env.log)
	if err != nil {
		return err
	}
	parts, ctx := errgroup.WithContext(ctx)
	background := func(run func()) {
		parts.Go(func() error {
			run()
			return nil
		})
	}
	background(func() { e.watching.run(ctx, e.evaluation, e.loop.Poke) })
	background(func() { e.loop.Run(ctx, e.inputs) })
	background(func() { e.followConfig(ctx) })
	if notifier != nil {
		background(func() { notifier.Run(ctx, e.loop.Report) })
	}
	lead := func(term context.Context) {
		e.lead(term)
		// A term that ends before the process does was lost, and must write no more.
		if ctx.Err() != nil {
			e.loop.Flush(context.WithoutCancel(term))
		}
	}
	if e.election != nil {
		parts.Go(func() error { return e.election.Run(ctx, lead) })
	} else {
		background(func() { lead(ctx) })
	}
	parts.Go(func() error { return e.listen(ctx) })
	return parts.Wait()
}

// evaluation returns nil before the first.
func (e *exporter) evaluation() *engine.Evaluation {
	evaluation, _ := e.loop.Latest()
	return evaluation
}

func (e *exporter) inputs() (engine.Inputs, error) {
	inputs, err := e.watching.inputs()
	if e.election != nil {
		if trouble := e.election.Trouble(); trouble != nil {
			inputs.Notices = append(inputs.Notices, trouble.Error())
		}
	}
	return inputs, err
}

// lead does the writing, for as long as this replica may.
func (e *exporter) lead(ctx context.Context) {
	e.metrics.Leading(true)
	defer e.metrics.Leading(false)
	e.loop.Lead(ctx, e.rebalance)
}

func (e *exporter) followConfig(ctx context.Context) {
	file := e.env.config
	watched := file.Config().ImageConfigs
	file.Follow(ctx, 500*time.Millisecond, func() {
		e.metrics.ConfigLoaded(file.Trouble() == nil)
		e.loop.Poke()
		if file.Trouble() == nil {
			e.env.log.Info("Reloaded the configuration")
		}
		if !slices.Equal(watched, file.Config().ImageConfigs) {
			e.env.log.Warn("Restart Holdpoint to read the ConfigMaps that imageConfigs now names")
		}
	})
}

func (e *exporter) listen(ctx context.Context) error {
	options := server.Options{
		Metrics: e.metrics.Handler(e.loop.Report), MetricsPath: e.flags.metricsPath, CatchUp: e.loop.CatchUp,
		Latest: func() (*finding.Report, error) {
			evaluation, err := e.loop.Latest()
			if err != nil {
				return nil, err
			}
			return evaluation.Report, nil
		},
	}
	if e.flags.kubernetesAuth {
		options.Guard = kubeauth.New(e.cluster.client, e.flags.metricsPath, e.env.log).Wrap
	}
	httpServer := &http.Server{
		Handler:           server.Handler(options),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(e.env.log.Handler(), slog.LevelDebug),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.ListenAndServe(httpServer, e.flags.web, e.env.log) }()
	select {
	case err := <-failed:
		return fmt.Errorf("cannot serve on --web.listen-address: %w", err)
	case <-ctx.Done():
	}
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if httpServer.Shutdown(closing) != nil {
		return httpServer.Close()
	}
	return nil
}
