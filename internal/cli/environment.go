package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/prometheus/common/promslog"
	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/config"
	"github.com/holdpoint/holdpoint/internal/input/probe"
	"github.com/holdpoint/holdpoint/internal/input/query"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/input/source/dump"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/output/render"
	"github.com/holdpoint/holdpoint/internal/site"
)

// environment is the shared flags, checked and made ready for use.
type environment struct {
	streams
	flags *sharedFlags
	log   *slog.Logger
	// logOutput is standard error, unless a command redirects it before anything runs that logs.
	logOutput         struct{ io.Writer }
	config            *config.File
	flagPolicy        engine.Policy
	namespaces        []string
	probing, dialling probe.Options
	// asker is nil without a Prometheus to ask.
	asker *query.Asker
	// now and state are zero unless their flags were given.
	now   time.Time
	state types.NamespacedName
}

func (f *sharedFlags) environment(std streams) (*environment, error) {
	env := &environment{streams: std, flags: f}
	env.logOutput.Writer, f.log.Writer = std.err, &env.logOutput
	env.log = promslog.New(&f.log)
	if f.log.Level.Level() <= slog.LevelDebug {
		klog.SetSlogLogger(env.log)
	}

	var err error
	if env.flagPolicy, err = f.policy(); err != nil {
		return nil, err
	}
	if env.namespaces, err = parseNamespaces("--namespace", f.namespaces); err != nil {
		return nil, err
	}
	if env.dialling, err = f.znode.options(env.log); err != nil {
		return nil, err
	}
	if env.probing, err = f.probe.options(env.log); err != nil {
		return nil, err
	}
	if env.asker, err = f.asker(); err != nil {
		return nil, err
	}
	if f.now != "" {
		if env.now, err = time.Parse(time.RFC3339, f.now); err != nil {
			return nil, fmt.Errorf("--now: %q is not a time such as 2026-05-16T05:04:10Z", f.now)
		}
	}
	if f.stateConfigMap != "" {
		if env.state, err = state.ParseLocation(f.stateConfigMap); err != nil {
			return nil, fmt.Errorf("--state.configmap: %w", err)
		}
	}
	switch {
	case env.fromFiles() && env.hasState():
		return nil, errors.New("-f contacts no cluster, so it cannot go with --state.configmap")
	case len(f.contexts) > 1 && slices.Contains(f.contexts, ""):
		return nil, errors.New("one --context is empty; name the context")
	case f.staleAfter < 5*time.Second:
		return nil, errors.New("--watch.stale-after must be at least 5s")
	}
	env.config, err = config.Open(f.configFile)
	return env, err
}

func (e *environment) fromFiles() bool { return len(e.flags.files) > 0 }

func (e *environment) hasState() bool { return e.state.Name != "" }

// site returns the files or the cluster that the flags name.
func (e *environment) site() (*site.Site, error) {
	if e.fromFiles() {
		s := e.newSite(nil)
		s.ReadFiles = e.readFiles
		return s, nil
	}
	return e.liveSite()
}

// liveSite is for what files cannot answer.
func (e *environment) liveSite() (*site.Site, error) {
	if e.fromFiles() {
		return nil, errors.New("this needs a cluster, and -f contacts none")
	}
	return e.siteOfContext(cmp.Or(e.flags.contexts...))
}

func (e *environment) siteOfContext(name string) (*site.Site, error) {
	connection, err := site.Connect(e.flags.kubeconfig, name)
	if err != nil {
		return nil, err
	}
	s := e.newSite(connection)
	s.Policy.Target.Context = name
	if e.flags.kubeconfig != "" {
		// A remedy may be pasted in another folder.
		s.Policy.Target.Kubeconfig, err = filepath.Abs(e.flags.kubeconfig)
	}
	return s, err
}

func (e *environment) newSite(connection *site.Connection) *site.Site {
	return &site.Site{
		Name: e.flags.clusterName, Connection: connection, Namespaces: e.namespaces, Policy: e.flagPolicy, Config: e.config,
		Now: e.now, State: e.state, StaleAfter: e.flags.staleAfter, Log: e.log,
		Prober: e.prober(connection != nil && connection.Inside), Members: e.memberProber(connection), Asker: e.asker,
	}
}

// evaluateOnce reads the files or the cluster, and evaluates what it finds.
func (e *environment) evaluateOnce(ctx context.Context) (engine.Evaluation, error) {
	s, err := e.site()
	if err != nil {
		return engine.Evaluation{}, err
	}
	return s.EvaluateOnce(ctx)
}

func (e *environment) readFiles(ctx context.Context, options source.FileOptions) (*cluster.Snapshot, error) {
	options.Stdin = e.in
	if isTerminal(e.err) {
		defer fmt.Fprint(e.err, clearLine)
		options.Progress = func(p dump.Progress) {
			fmt.Fprintf(e.err, "%sReading: %d objects, %d MiB", clearLine, p.Objects, p.Bytes>>20)
			if p.Total > 0 {
				fmt.Fprintf(e.err, " of %d", p.Total>>20)
			}
		}
	}
	return source.ReadFiles(ctx, e.flags.files, options)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func (e *environment) colour() bool { return isTerminal(e.out) && os.Getenv("NO_COLOR") == "" }

func (e *environment) textOptions() render.TextOptions {
	return render.TextOptions{Colour: e.colour(), Verbose: e.flags.verbose}
}
