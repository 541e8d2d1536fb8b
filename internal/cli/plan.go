package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/alecthomas/kingpin/v2"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/render"
)

type planFlags struct {
	options       v1.PlanOptions
	output        string
	allowSettling bool
	timeout       time.Duration
	server        string
	serverConfig  string
}

func planCommand(app *kingpin.Application) command {
	f := &planFlags{}
	clause := app.Command("plan", "Rehearse a whole upgrade: the order of the nodes, what goes down, and how long it takes. Changes nothing, and exits as check does.")
	clause.Flag("output", "The format: text, markdown, json, or nodes for one wave a line.").Short('o').Default("text").
		EnumVar(&f.output, "text", "markdown", "json", "nodes")
	addPlanOptions(clause, &f.options)
	clause.Flag("allow-settling", "Exit 0 when the only blockers are within their grace.").BoolVar(&f.allowSettling)
	clause.Flag("timeout", "How long to wait for the cluster at most; 0 for no limit.").Default("15m").DurationVar(&f.timeout)
	clause.Flag("server", "Ask a running exporter, which has the longer memory and the deployed waivers.").PlaceHolder("URL").StringVar(&f.server)
	clause.Flag("server.http-config-file", "TLS settings and credentials for --server, in Prometheus's HTTP client format.").
		PlaceHolder("PATH").StringVar(&f.serverConfig)
	return command{clause: clause, validate: f.validate, run: f.run}
}

func addPlanOptions(clause *kingpin.CmdClause, options *v1.PlanOptions) {
	clause.Flag("selector", "Take the nodes with these labels. By default, all.").Short('l').PlaceHolder("KEY=VALUE").StringVar(&options.Selector)
	clause.Flag("max-parallel", "The most nodes in a wave.").Default(strconv.Itoa(v1.DefaultMaxParallel)).IntVar(&options.MaxParallel)
	clause.Flag("node-time", "What upgrading one node takes. Each pod's time to become Ready is added.").
		Default(v1.DefaultNodeTime.String()).DurationVar(&options.NodeTime)
}

func validatePlanOptions(options v1.PlanOptions, env *environment) error {
	if err := options.Validate(); err != nil {
		return fmt.Errorf("--%w", err)
	}
	// An unset variable in a script must not stand for every node.
	if options.Selector == "" && slices.Contains(env.flags.given, "selector") {
		return errors.New("--selector is empty; name some labels, or leave it out for all nodes")
	}
	return nil
}

func (f *planFlags) validate(env *environment) error {
	if err := validatePlanOptions(f.options, env); err != nil {
		return err
	}
	switch {
	case f.timeout < 0:
		return errors.New("--timeout cannot be negative")
	case f.server != "":
		return checkServerFlags(env.flags.given)
	}
	return nil
}

func (f *planFlags) run(ctx context.Context, env *environment) error {
	plan, err := f.plan(ctx, env)
	if ctx.Err() != nil {
		fmt.Fprintln(env.err, "holdpoint: interrupted before the plan was made")
		return exitFor(v1.Unknown, false)
	}
	if err != nil {
		return err
	}
	if err := env.writePlan(plan, f.output); err != nil {
		return err
	}
	return exitFor(plan.Verdict, f.allowSettling)
}

func (e *environment) writePlan(plan *v1.Plan, format string) error {
	switch format {
	case "json":
		return render.JSON(e.out, plan)
	case "markdown":
		return render.PlanMarkdown(e.out, plan)
	case "nodes":
		// The list has no room for the verdict, and a pipe loses the exit code.
		if plan.Verdict != v1.Safe {
			fmt.Fprintf(e.err, "holdpoint: the verdict is %s: %s\n", plan.Verdict, finding.Printable(plan.Summary))
		}
		return render.PlanNodes(e.out, plan)
	}
	return render.PlanText(e.out, plan, e.colour())
}

func (f *planFlags) plan(ctx context.Context, env *environment) (*v1.Plan, error) {
	reading := ctx
	if f.timeout > 0 && !env.fromFiles() {
		var cancel context.CancelFunc
		reading, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	if f.server != "" {
		return f.askServer(reading)
	}
	evaluation, err := env.evaluateOnce(reading)
	if err != nil {
		return nil, err
	}
	// The timeout is for the cluster. A plan of what was read by then says so.
	return evaluation.Report.Plan(ctx, f.options)
}

func (f *planFlags) askServer(ctx context.Context) (*v1.Plan, error) {
	client, err := newServerClient(f.server, f.serverConfig)
	if err != nil {
		return nil, err
	}
	plan, err := client.Plan(ctx, f.options)
	switch {
	case errors.Is(err, v1.ErrUnavailable):
		return f.noAnswer(err), nil
	case err != nil:
		return nil, withServerHint(err)
	}
	return plan, nil
}

// noAnswer is the Plan of a run that could not reach the exporter.
func (f *planFlags) noAnswer(cause error) *v1.Plan {
	return &v1.Plan{
		APIVersion: v1.APIVersion, Kind: v1.PlanKind, Verdict: v1.Unknown, Summary: finding.Printable(cause.Error()),
		Selector: f.options.Selector, MaxParallel: f.options.MaxParallel, NodeSeconds: int64(f.options.NodeTime.Seconds()),
		Costs: []v1.Cost{}, Waves: []v1.Wave{}, Notes: []string{},
	}
}
