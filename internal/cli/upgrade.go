package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/render"
	"github.com/holdpoint/holdpoint/internal/output/upgrade"
)

type upgradeFlags struct {
	evictionFlags
	plan                       v1.PlanOptions
	name, exec, leaseNamespace string
}

func upgradeCommand(app *kingpin.Application) command {
	f := &upgradeFlags{}
	clause := app.Command("upgrade", "Follow the plan: drain each node, run a command for it, and wait for it and its pods. The same command resumes.")
	clause.Arg("name", "What to call this upgrade, such as the new version. Finished nodes are annotated with it.").Required().StringVar(&f.name)
	clause.Flag("exec", "A line for sh that upgrades, reboots or replaces the node in $HOLDPOINT_NODE.").Required().PlaceHolder("COMMAND").StringVar(&f.exec)
	clause.Flag("yes", "Go ahead without asking.").Short('y').BoolVar(&f.yes)
	addPlanOptions(clause, &f.plan)
	f.add(clause, "1h")
	clause.Flag("ignore-daemonsets", "Accepted for kubectl's sake; it is the default.").Hidden().Default("true").BoolVar(&f.options.IgnoreDaemonSets)
	clause.Flag("lease-namespace", "Where the Lease is that lets one upgrade run at a time.").Default(metav1.NamespaceSystem).StringVar(&f.leaseNamespace)
	return command{clause: clause, validate: f.validate, run: f.run}
}

func (f *upgradeFlags) validate(env *environment) error {
	if f.name == "" || len(validation.IsValidLabelValue(strings.ReplaceAll(f.name, "+", "-"))) > 0 {
		return fmt.Errorf("%.100q cannot name an upgrade; use up to 63 letters, digits, dots and dashes, such as v1.35.2", f.name)
	}
	return errors.Join(f.evictionFlags.validate(env), validatePlanOptions(f.plan, env))
}

func (f *upgradeFlags) run(ctx context.Context, env *environment) error {
	exec, err := upgrade.NewCommand(ctx, "--exec", f.exec)
	if err != nil {
		return err
	}
	s, stop, err := f.connect(ctx, env)
	if err != nil {
		return err
	}
	defer stop()
	prepared, err := upgrade.Upgrade{
		Options: f.options, Name: f.name, Exec: exec, Plan: f.plan, LeaseNamespace: f.leaseNamespace,
		Consent: func(plan *v1.Plan) error { return f.consent(ctx, env, plan) },
	}.Prepare(ctx)
	if err != nil {
		return err
	}
	s.Policy.OwnDrain = prepared.OwnDrain
	// An interrupted run still has nodes to finish.
	watcher, stopWatching, err := startWatching(context.WithoutCancel(ctx), s)
	if err != nil {
		return err
	}
	defer stopWatching()
	record, err := prepared.Run(ctx, watcher.Loop)
	return f.conclude(env, record, err)
}

// consent keeps standard output for the record, unless the plan is all that there will be.
func (f *upgradeFlags) consent(ctx context.Context, env *environment, plan *v1.Plan) error {
	f.options.Progress.Clear()
	input, isFile := env.in.(*os.File)
	switch {
	case f.yes:
		return nil
	case !isFile || !isTerminal(input) || !isTerminal(env.err):
		return errors.Join(env.writePlan(plan, f.output), errors.New("that is the plan, and nothing was changed; give --yes to carry it out"))
	}
	if err := render.PlanText(env.err, plan, env.colour()); err != nil {
		return err
	}
	fmt.Fprintf(env.err, "\nCarry out upgrade %s on cluster %s? [y/N] ", f.name, finding.Printable(plan.Cluster.Name))
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(env.in).ReadString('\n') // The end of the input is a no.
		answers <- line
	}()
	var answer string
	select {
	case answer = <-answers:
	case <-ctx.Done():
	}
	// Ctrl-C and Ctrl-D leave the cursor behind the question.
	if !strings.HasSuffix(answer, "\n") {
		fmt.Fprintln(env.err)
	}
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer == "y" || answer == "yes" {
		return nil
	}
	return errors.New("nothing was changed")
}
