package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/alecthomas/kingpin/v2"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/metrics"
	"github.com/holdpoint/holdpoint/internal/output/render"
)

type checkFlags struct {
	output        string
	node          string
	nodeSet       bool
	allowSettling bool
	wait          bool
	timeout       time.Duration
	allContexts   bool
	server        string
	serverConfig  string
}

func checkCommand(app *kingpin.Application) command {
	f := &checkFlags{}
	clause := app.Command("check", "Evaluate once. Exits 0 for safe, 1 for blocked, 2 for an error, 3 for unknown, 4 for settling.")
	clause.Flag("output", "The format: text, markdown, json or prometheus.").Short('o').Default("text").EnumVar(&f.output, "text", "markdown", "json", "prometheus")
	clause.Flag("node", "Answer for one node: is it safe to drain it now?").PlaceHolder("NAME").IsSetByUser(&f.nodeSet).StringVar(&f.node)
	clause.Flag("all-contexts", "Ask every context of the kubeconfig at once. To ask some, repeat --context.").BoolVar(&f.allContexts)
	clause.Flag("allow-settling", "Exit 0 when the only blockers are within their grace.").BoolVar(&f.allowSettling)
	clause.Flag("wait", "Keep evaluating until the answer is safe, or --timeout.").BoolVar(&f.wait)
	clause.Flag("timeout", "How long to take at most; 0 for no limit.").Default("15m").DurationVar(&f.timeout)
	clause.Flag("server", "Ask a running exporter, which has the longer memory and the deployed waivers.").PlaceHolder("URL").StringVar(&f.server)
	clause.Flag("server.http-config-file", "TLS settings and credentials for --server, in Prometheus's HTTP client format.").
		PlaceHolder("PATH").StringVar(&f.serverConfig)
	return command{clause: clause, validate: f.validate, run: f.run, takesContexts: true}
}

func (f *checkFlags) validate(env *environment) error {
	switch {
	case f.nodeSet && f.node == "":
		return errors.New("--node is empty; name the node")
	case f.timeout < 0:
		return errors.New("--timeout cannot be negative")
	case f.wait && (env.fromFiles() || !env.now.IsZero()):
		return errors.New("--wait cannot go with -f or --now, under which nothing changes")
	case f.server != "":
		return checkServerFlags(env.flags.given)
	case f.asksFleet(env):
		return f.validateFleet(env)
	}
	return nil
}

// checkServerFlags refuses every flag that is not known to work with --server.
// One that was ignored would give the answer to another question.
func checkServerFlags(given []string) error {
	for _, name := range given {
		switch name {
		case "server", "server.http-config-file", "output", "node", "allow-settling", "wait", "timeout",
			"selector", "max-parallel", "node-time",
			"verbose", "config.check", "log.level", "log.format":
		default:
			return fmt.Errorf("--server answers by the exporter's own settings, so it cannot go with --%s; leave one of them out", name)
		}
	}
	return nil
}

func (f *checkFlags) run(ctx context.Context, env *environment) error {
	// Files take as long as they take; it is a cluster that can hang.
	if f.timeout > 0 && !env.fromFiles() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	if f.asksFleet(env) {
		return f.runFleet(ctx, env)
	}
	report, err := f.report(ctx, env)
	if err != nil {
		return err
	}
	// The Snapshot is garbage by now, and a large report can reuse its memory.
	runtime.GC()
	if err := env.writeReport(report, f.output); err != nil {
		return err
	}
	return exitFor(report.Verdict, f.allowSettling)
}

func (e *environment) writeReport(report *finding.Report, format string) error {
	switch format {
	case "json":
		return render.JSON(e.out, &report.Report)
	case "markdown":
		return render.Markdown(e.out, report)
	case "sarif":
		return render.SARIF(e.out, report)
	case "github":
		return render.GitHub(e.out, report)
	case "prometheus":
		return metrics.WriteText(e.out, report)
	}
	return render.Text(e.out, report, e.textOptions())
}

func (f *checkFlags) report(ctx context.Context, env *environment) (*finding.Report, error) {
	switch {
	case f.server != "":
		return f.askServer(ctx, env)
	case f.wait:
		return f.watchCluster(ctx, env)
	}
	evaluation, err := env.evaluateOnce(ctx)
	if err != nil {
		return nil, err
	}
	return f.scoped(evaluation.Report)
}

func (f *checkFlags) scoped(report *finding.Report) (*finding.Report, error) {
	if f.node == "" {
		return report, nil
	}
	return report.ForNode(f.node)
}

// noAnswer is the Report of a run that could evaluate nothing.
func (f *checkFlags) noAnswer(cluster v1.Cluster, cause error) *finding.Report {
	return &finding.Report{Report: v1.Report{
		APIVersion: v1.APIVersion, Kind: v1.ReportKind, Cluster: cluster, Node: f.node,
		Verdict: v1.Unknown, Summary: finding.Printable(cause.Error()),
		EvaluatedAt: time.Now().UTC().Truncate(time.Second), TimeSource: v1.TimeFromClock,
		Findings: []v1.Finding{}, Checks: []v1.CheckStatus{},
	}}
}
