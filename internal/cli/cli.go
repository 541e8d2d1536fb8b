// Package cli is the holdpoint command: its flags, its exit codes, and the
// wiring from them to a site and the outputs.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"
	"k8s.io/klog/v2"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/source"
)

// The exit codes other than 0, which is safe.
const (
	exitBlocked  = 1
	exitUsage    = 2
	exitUnknown  = 3
	exitSettling = 4
)

// exitError is how a command that has said its piece ends with other than 0.
// Any other error is printed, and ends it with exitUsage.
type exitError int

func (c exitError) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// exitFor returns nil for a verdict that passes.
func exitFor(verdict v1.Verdict, allowSettling bool) error {
	switch {
	case verdict == v1.Safe, verdict == v1.Settling && allowSettling:
		return nil
	case verdict == v1.Settling:
		return exitError(exitSettling)
	case verdict == v1.Blocked:
		return exitError(exitBlocked)
	}
	return exitError(exitUnknown)
}

// command is a subcommand whose flags have been registered.
type command struct {
	clause *kingpin.CmdClause
	// validate, if set, checks the flags without contacting anything.
	validate func(*environment) error
	run      func(context.Context, *environment) error
	// takesContexts is true if --context may be repeated.
	takesContexts bool
}

// Main runs the command line, and ends the process if the command fails.
func Main() {
	noticeDeadConnectionsSoon()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	err := run(ctx, os.Args[1:], streams{os.Stdin, os.Stdout, os.Stderr})
	stop()
	if code, ok := errors.AsType[exitError](err); ok {
		os.Exit(int(code))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "holdpoint:", finding.Printable(err.Error()))
		os.Exit(exitUsage)
	}
}

// setGCPercent sets the GOGC, unless the user has.
func setGCPercent(env *environment) {
	switch {
	case os.Getenv("GOGC") != "":
	case env.fromFiles():
		debug.SetGCPercent(source.FilesGCPercent)
	default:
		debug.SetGCPercent(source.GCPercent)
	}
}

type streams struct {
	in       io.Reader
	out, err io.Writer
}

func run(ctx context.Context, args []string, std streams) error {
	// A --why may well begin with an @.
	kingpin.EnableFileExpansion = false
	// Holdpoint reports client-go's troubles in its own words.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	version.Version = buildVersion()
	app := kingpin.New("holdpoint", "Tells whether a cluster is safe to upgrade or drain, given its stateful workloads.")
	app.Version(version.Print("holdpoint")).UsageWriter(std.out).HelpFlag.Short('h')
	shared := addSharedFlags(app)
	commands := []command{
		checkCommand(app),
		planCommand(app),
		drainCommand(app),
		upgradeCommand(app),
		lintCommand(app),
		serveCommand(app),
		waiveCommand(app),
		rebalanceCommand(app),
		cleanupCommand(app),
		explainCommand(app),
		snapshotCommand(app),
	}
	bare := app.Command("none", "").Hidden()
	// A shell that asks for completions must have its words read as they were typed.
	completing := len(args) > 0 && args[0] == "--completion-bash"
	if !completing {
		// Without a default kingpin would print the usage and exit 0, which means "safe".
		bare.Default()
		args = kubectlStyle(app, args)
	}

	selected, err := app.Parse(args)
	if err != nil {
		return fmt.Errorf("%w; see holdpoint --help", err)
	}
	env, err := shared.environment(std)
	if err != nil {
		return err
	}
	var chosen command
	for _, c := range commands {
		if c.clause.FullCommand() == selected {
			chosen = c
		}
	}
	if len(shared.contexts) > 1 && !chosen.takesContexts {
		return errors.New("only check takes several contexts; give --context once")
	}
	if chosen.validate != nil {
		if err := chosen.validate(env); err != nil {
			return err
		}
	}
	switch {
	case shared.configCheck:
		fmt.Fprintln(std.out, "The configuration is valid.")
		return nil
	case selected == bare.FullCommand():
		return errors.New("name a command, such as `holdpoint check`; see holdpoint --help")
	}
	setGCPercent(env)
	return chosen.run(ctx, env)
}

// buildVersion falls back on what `go install` records.
func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version.Version == "" && ok && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "devel")
	}
	return cmp.Or(version.Version, "devel")
}

// noticeDeadConnectionsSoon has client-go give up on a silent connection after 8
// seconds and not 45, since a node's yes rests on it. It has no other switch for that.
func noticeDeadConnectionsSoon() {
	for name, seconds := range map[string]string{"HTTP2_READ_IDLE_TIMEOUT_SECONDS": "3", "HTTP2_PING_TIMEOUT_SECONDS": "5"} {
		_ = os.Setenv(name, cmp.Or(os.Getenv(name), seconds)) // Only an invalid name fails.
	}
}
