package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"golang.org/x/term"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
	"github.com/holdpoint/holdpoint/internal/output/render"
	"github.com/holdpoint/holdpoint/internal/output/upgrade"
	"github.com/holdpoint/holdpoint/internal/site"
)

// evictionFlags are those that drain and upgrade share.
type evictionFlags struct {
	options        upgrade.Options
	output         string
	beforeFailover string
	yes            bool
}

func (f *evictionFlags) add(clause *kingpin.CmdClause, timeout string) {
	clause.Flag("output", "The format of the record: text, markdown or json.").Short('o').Default("text").EnumVar(&f.output, "text", "markdown", "json")
	clause.Flag("delete-emptydir-data", "Evict pods that have an emptyDir, which is lost.").BoolVar(&f.options.DeleteEmptyDirData)
	clause.Flag("force", "Evict pods that no controller creates again. No budget or verdict is overridden.").BoolVar(&f.options.Force)
	clause.Flag("timeout", "How long one node may take; 0 for no limit.").Default(timeout).DurationVar(&f.options.Timeout)
	clause.Flag("before-failover", "A line for sh to run before a primary is evicted, with $HOLDPOINT_NAMESPACE and $HOLDPOINT_POD set.").
		PlaceHolder("COMMAND").StringVar(&f.beforeFailover)
}

func (f *evictionFlags) validate(env *environment) error {
	switch {
	case env.fromFiles() || !env.now.IsZero():
		return errors.New("this changes a cluster, so it cannot go with -f or --now; holdpoint plan rehearses it")
	case env.namespaces != nil:
		return errors.New("a drain takes the pods of every namespace, so it cannot go with --namespace")
	case f.options.Timeout < 0:
		return errors.New("--timeout cannot be negative")
	}
	return nil
}

// connect completes the options. stop ends the progress.
func (f *evictionFlags) connect(ctx context.Context, env *environment) (s *site.Site, stop func(), err error) {
	if slices.Contains(env.flags.given, "before-failover") {
		if f.options.BeforeFailover, err = upgrade.NewCommand(ctx, "--before-failover", f.beforeFailover); err != nil {
			return nil, nil, err
		}
	}
	if s, err = env.liveSite(); err != nil {
		return nil, nil, err
	}
	var width func() int
	if file, _ := env.err.(*os.File); isTerminal(env.err) {
		width = func() int {
			columns, _, _ := term.GetSize(int(file.Fd())) // Without a size, lines are taken not to wrap.
			return cmp.Or(max(columns, 0), math.MaxInt)
		}
	}
	progress := upgrade.NewProgress(env.err, width, time.Now)
	f.options.Client, f.options.Progress = s.Connection.Client, progress
	// A line that went round the progress would be erased in place of it.
	env.logOutput.Writer = progress
	ticking, stopTicking := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for kubeclient.Pause(ticking, time.Second) {
			progress.Tick()
		}
	}()
	unwatch := context.AfterFunc(ctx, func() { progress.Say("stopping, once what has begun is finished; a second Ctrl-C stops at once") })
	return s, func() {
		unwatch()
		stopTicking()
		progress.Clear()
	}, nil
}

// conclude prints the record, if anything was changed, and chooses the exit code.
func (f *evictionFlags) conclude(env *environment, record *v1.UpgradeRecord, stopped error) (err error) {
	f.options.Progress.Clear()
	if record == nil {
		refusal, isVerdict := errors.AsType[*upgrade.RefusalError](stopped)
		if !isVerdict {
			return stopped
		}
		fmt.Fprintf(env.err, "holdpoint: nothing was changed; %s\nholdpoint check says what to do.\n", finding.Printable(refusal.Error()))
		return exitFor(refusal.Verdict, false)
	}
	switch f.output {
	case "json":
		err = render.JSON(env.out, record)
	case "markdown":
		err = render.RecordMarkdown(env.out, record)
	default:
		err = render.RecordText(env.out, record, env.colour())
	}
	if err == nil && stopped != nil {
		return exitError(exitBlocked)
	}
	return err
}

type drainFlags struct {
	evictionFlags
	node, dryRun string
}

func drainCommand(app *kingpin.Application) command {
	f := &drainFlags{}
	clause := app.Command("drain", "Wait until a node may go, cordon it, and evict each pod when its group can spare it.")
	clause.Arg("node", "The node's name.").Required().StringVar(&f.node)
	f.add(clause, "0s")
	clause.Flag("ignore-daemonsets", "Leave the pods of DaemonSets where they are.").BoolVar(&f.options.IgnoreDaemonSets)
	clause.Flag("dry-run", "Change nothing, and print the node's answer and the order of its pods: none, client, or server to ask the API server too.").
		Default("none").EnumVar(&f.dryRun, "none", "client", "server")
	clause.Flag("yes", "Accepted for upgrade's sake; like kubectl drain, this does not ask.").Hidden().BoolVar(&f.yes)
	return command{clause: clause, validate: f.validate, run: f.run}
}

func (f *drainFlags) run(ctx context.Context, env *environment) error {
	s, stop, err := f.connect(ctx, env)
	if err != nil {
		return err
	}
	defer stop()
	if err := upgrade.CheckDrain(ctx, f.options, f.node); err != nil {
		return err
	}
	s.Policy.OwnDrain = f.options.OwnDrain()
	if f.dryRun != "none" {
		return f.rehearse(ctx, env, s)
	}
	watcher, stopWatching, err := startWatching(context.WithoutCancel(ctx), s)
	if err != nil {
		return err
	}
	defer stopWatching()
	record, err := upgrade.Drain(ctx, f.options, watcher.Loop, f.node)
	return f.conclude(env, record, err)
}

func (f *drainFlags) rehearse(ctx context.Context, env *environment, s *site.Site) error {
	evaluation, err := s.EvaluateOnce(ctx)
	if err != nil {
		return err
	}
	answer, err := evaluation.Report.ForNode(f.node)
	if err != nil {
		return err
	}
	for _, turn := range evaluation.Disruption.Turns(f.node, time.Time{}) {
		line := "would evict pod " + turn.Namespace + "/" + turn.Name
		if turn.Waits != "" {
			line += ", which " + turn.Waits
		}
		if f.dryRun == "server" {
			if err := f.options.TryEviction(ctx, turn.Pod); err != nil {
				line += "; the API server would refuse now: " + err.Error()
			}
		}
		fmt.Fprintln(env.err, finding.Printable(line))
	}
	if err := env.writeReport(answer, f.output); err != nil {
		return err
	}
	return exitFor(answer.Verdict, false)
}
