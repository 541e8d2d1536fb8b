package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"
	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/kubeauth"
	"github.com/holdpoint/holdpoint/internal/output/metrics"
	"github.com/holdpoint/holdpoint/internal/output/server"
	"github.com/holdpoint/holdpoint/internal/site"
)

// exporter is the parts of a serving process.
type exporter struct {
	env     *environment
	flags   *serveFlags
	metrics *metrics.Exporter
	site    *site.Site
	keeper  *site.Gatekeeper
}

func newExporter(ctx context.Context, env *environment, flags *serveFlags) (*exporter, error) {
	s, err := env.site()
	if err != nil {
		return nil, err
	}
	s.Policy.ExternalURL, s.Policy.OneShot = flags.externalURL, env.fromFiles()
	s.Prober = env.prober(!env.fromFiles())
	e := &exporter{env: env, flags: flags, metrics: metrics.NewExporter(), site: s}
	e.keeper, err = s.Gatekeeper(ctx, site.GatekeeperOptions{
		ClearAfter: flags.clearAfter, FailClosed: flags.failClosed,
		ClusterOperator: flags.clusterOperator, OwnerClusterRole: flags.ownerClusterRole,
		Rebalance: flags.rebalancer.policy, LeaderElect: flags.leaderElect, Timings: flags.timings, Metrics: e.metrics,
		GuardMode: flags.guard.mode(), GuardExemptUsers: flags.guard.exemptUsers,
	})
	return e, err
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
	background(func() { e.followConfig(ctx) })
	if notifier != nil {
		background(func() { notifier.Run(ctx, e.keeper.Loop.Report) })
	}
	parts.Go(func() error { return e.keeper.Run(ctx) })
	parts.Go(func() error { return e.listen(ctx) })
	if e.keeper.Guard != nil {
		parts.Go(func() error { return e.listenForEvictions(ctx) })
	}
	return parts.Wait()
}

func (e *exporter) followConfig(ctx context.Context) {
	file := e.env.config
	file.Follow(ctx, 500*time.Millisecond, func() {
		e.metrics.ConfigLoaded(file.Trouble() == nil)
		e.keeper.Loop.Poke()
		if file.Trouble() == nil {
			e.env.log.Info("Reloaded the configuration")
		}
	})
}

func (e *exporter) listen(ctx context.Context) error {
	loop := e.keeper.Loop
	options := server.Options{
		Metrics: e.metrics.Handler(loop.Report), MetricsPath: e.flags.metricsPath, CatchUp: loop.CatchUp,
		WebConfigFile: *e.flags.web.WebConfigFile, Public: e.flags.public,
		Latest: func() (*finding.Report, error) {
			evaluation, err := loop.Latest()
			if err != nil {
				return nil, err
			}
			return evaluation.Report, nil
		},
	}
	if e.flags.kubernetesAuth {
		options.Guard = kubeauth.New(e.site.Connection.Client, e.flags.metricsPath, e.env.log).Wrap
	}
	httpServer := &http.Server{
		Handler:           server.Handler(options),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(e.env.log.Handler(), slog.LevelDebug),
	}
	return serveUntil(ctx, httpServer, "--web.listen-address", func() error { return web.ListenAndServe(httpServer, e.flags.web, e.env.log) })
}

// serveUntil runs a server until ctx ends, and then lets its requests finish.
// flag is the one that gave its address.
func serveUntil(ctx context.Context, httpServer *http.Server, flag string, serve func() error) error {
	failed := make(chan error, 1)
	go func() { failed <- serve() }()
	select {
	case err := <-failed:
		return fmt.Errorf("cannot serve on %s: %w", flag, err)
	case <-ctx.Done():
	}
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if httpServer.Shutdown(closing) != nil {
		return httpServer.Close()
	}
	return nil
}
