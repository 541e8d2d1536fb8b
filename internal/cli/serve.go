package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdpoint/holdpoint/internal/output/server"
	"github.com/holdpoint/holdpoint/internal/site/leader"
)

type serveFlags struct {
	web            *web.FlagConfig
	metricsPath    string
	externalURL    string
	kubernetesAuth bool
	public         bool
	shutdownDelay  time.Duration

	clusterOperator  string
	ownerClusterRole string
	clearAfter       time.Duration
	failClosed       bool

	leaderElect bool
	timings     leader.Timings
	rebalancer  rebalancerFlags
	guard       guardFlags
	alerting    *alertingFlags
}

func serveCommand(app *kingpin.Application) command {
	f := &serveFlags{}
	clause := app.Command("serve", "Run the exporter and the gate loop.")
	f.web = kingpinflag.AddFlags(clause, ":9762")
	clause.Flag("web.telemetry-path", "Where to serve metrics.").Default("/metrics").StringVar(&f.metricsPath)
	clause.Flag("web.external-url", "The URL at which people reach this exporter, for links to findings and runbooks.").PlaceHolder("URL").StringVar(&f.externalURL)
	clause.Flag("web.kubernetes-auth", "Require a Kubernetes token with the right to get the path, on all but the probes.").BoolVar(&f.kubernetesAuth)
	clause.Flag("web.public", "Show messages, remedies, waivers and the plan to everybody. Otherwise only local and authenticated callers see them.").BoolVar(&f.public)
	clause.Flag("web.shutdown-delay", "How long to go on serving after SIGTERM, while a Service still sends requests to this pod.").
		Default("0s").DurationVar(&f.shutdownDelay)

	clause.Flag("gate.cluster-operator", "Keep an OpenShift ClusterOperator of this name. Needs --gate.namespaces.").
		PlaceHolder("NAME").StringVar(&f.clusterOperator)
	clause.Flag("gate.owner-cluster-role", "Make this ClusterRole the ClusterOperator's owner, so that they go together.").
		PlaceHolder("NAME").StringVar(&f.ownerClusterRole)
	clause.Flag("gate.clear-after", "How long the gate stays closed after its causes have gone.").Default("2m").DurationVar(&f.clearAfter)
	clause.Flag("gate.fail-closed", "Close the gate when the verdict is unknown. With --no-gate.fail-closed it is Unknown, which OpenShift takes for permission.").
		Default("true").BoolVar(&f.failClosed)

	f.rebalancer.register(clause)
	f.guard.register(clause)

	defaults := leader.DefaultTimings()
	clause.Flag("leader-elect", "Write only while holding a Lease beside the state, so that two replicas can run.").BoolVar(&f.leaderElect)
	clause.Flag("leader-elect.lease-duration", "How long others wait for a leader that has stopped renewing.").
		Default(defaults.LeaseDuration.String()).DurationVar(&f.timings.LeaseDuration)
	clause.Flag("leader-elect.renew-deadline", "How long a leader tries to renew before it stops writing.").
		Default(defaults.RenewDeadline.String()).DurationVar(&f.timings.RenewDeadline)
	clause.Flag("leader-elect.retry-period", "How often to renew or try for the Lease.").
		Default(defaults.RetryPeriod.String()).DurationVar(&f.timings.RetryPeriod)

	f.alerting = addAlertingFlags(clause)
	return command{clause: clause, validate: f.validate, run: f.run}
}

func (f *serveFlags) validate(env *environment) error {
	external, err := url.Parse(f.externalURL)
	switch {
	case f.externalURL != "" && (err != nil || external.Host == ""):
		return errors.New("--web.external-url must be a URL such as https://holdpoint.example.com")
	case !server.FreePath(f.metricsPath):
		return fmt.Errorf("--web.telemetry-path cannot be %q; choose a plain path such as /metrics", f.metricsPath)
	case f.shutdownDelay < 0:
		return errors.New("--web.shutdown-delay cannot be negative")
	case f.clearAfter < 0:
		return errors.New("--gate.clear-after cannot be negative")
	case env.fromFiles() && (f.clusterOperator != "" || f.kubernetesAuth):
		return errors.New("-f contacts no cluster, so it cannot go with --gate.cluster-operator or --web.kubernetes-auth")
	case !env.fromFiles() && !env.now.IsZero():
		return errors.New("--now would stop the exporter's clocks; it goes with -f")
	case f.clusterOperator != "" && len(validation.IsDNS1123Subdomain(f.clusterOperator)) > 0:
		return fmt.Errorf("--gate.cluster-operator: %q is not a valid name", f.clusterOperator)
	case f.clusterOperator != "" && env.flags.gateNamespaces == "":
		return errors.New("--gate.cluster-operator needs --gate.namespaces, which says whose workloads may hold the cluster's upgrade; '*' is everyone's")
	case f.leaderElect && !env.hasState():
		return errors.New("--leader-elect needs --state.configmap, beside which the Lease lives")
	}
	if err := web.Validate(*f.web.WebConfigFile); err != nil {
		return fmt.Errorf("--web.config.file: %w", err)
	}
	if err := f.rebalancer.validate(env); err != nil {
		return err
	}
	if err := f.guard.validate(env); err != nil {
		return err
	}
	return f.alerting.validate(env.log)
}

func (f *serveFlags) run(ctx context.Context, env *environment) error {
	ctx, stop := f.outlive(ctx, env.log)
	defer stop()
	e, err := newExporter(ctx, env, f)
	if err != nil {
		return err
	}
	return e.run(ctx)
}

// outlive returns a context that ends the shutdown delay after the signal. A
// pod gets its SIGTERM before every node has taken it out of its Service, and
// the requests that still arrive need watches that are current.
func (f *serveFlags) outlive(signalled context.Context, log *slog.Logger) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(signalled))
	context.AfterFunc(signalled, func() {
		if f.shutdownDelay > 0 && ctx.Err() == nil {
			log.Info("Stopping after the shutdown delay; signal again to stop at once", "delay", f.shutdownDelay)
		}
		time.AfterFunc(f.shutdownDelay, cancel)
	})
	return ctx, cancel
}
