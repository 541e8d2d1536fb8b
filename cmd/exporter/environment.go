package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"os"
	"time"

	"github.com/prometheus/common/promslog"
	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/config"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/input/zookeeper"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
)

// environment is the shared flags, checked and made ready for use.
type environment struct {
	streams
	flags      *sharedFlags
	log        *slog.Logger
	config     *config.File
	flagPolicy engine.Policy
	namespaces []string
	cidrs      []netip.Prefix
	// now and state are zero unless their flags were given.
	now   time.Time
	state types.NamespacedName
}

func (f *sharedFlags) environment(std streams) (*environment, error) {
	f.log.Writer = std.err
	env := &environment{streams: std, flags: f, log: promslog.New(&f.log)}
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
	if env.cidrs, err = f.cidrs(); err != nil {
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
	case f.staleAfter < 5*time.Second:
		return nil, errors.New("--watch.stale-after must be at least 5s")
	case f.dialInterval < time.Second || f.dialTimeout < time.Second:
		return nil, errors.New("--zookeeper.interval and --zookeeper.timeout must be at least 1s")
	}
	env.config, err = config.Open(f.configFile)
	return env, err
}

func (e *environment) fromFiles() bool { return len(e.flags.files) > 0 }

func (e *environment) hasState() bool { return e.state.Name != "" }

// policy returns the flags' policy with the configuration as it is now.
func (e *environment) policy() engine.Policy { return e.config.Config().Apply(e.flagPolicy) }

// scope returns what the enabled checks read.
func (e *environment) scope() source.Scope {
	policy := e.policy()
	kinds := policy.Kinds()
	if *e.flags.collectors[finding.CheckSpread] {
		kinds = append(kinds, relocate.Kinds()...)
	}
	return source.Scope{Namespaces: e.namespaces, Kinds: kinds, Systems: policy.Grouping.Systems, ConfigMaps: source.ImageConfigs(policy.Settings.ImageConfigs)}
}

// moment says what time it is for a Snapshot.
func (e *environment) moment(origin cluster.Origin) engine.Moment {
	switch {
	case !e.now.IsZero():
		return engine.Moment{Now: e.now, Source: finding.TimeFromFlag}
	case !origin.RecordedAt.IsZero():
		return engine.Moment{Now: origin.RecordedAt, Source: finding.TimeFromRecord}
	case origin.FromFiles:
		return engine.Moment{Now: origin.NewestEvent, Source: finding.TimeFromEvidence}
	}
	return engine.At(time.Now())
}

// prober returns nil unless ZooKeeper is to be dialled. auto is the answer
// for --zookeeper.dial=auto.
func (e *environment) prober(auto bool) *zookeeper.Prober {
	if dial := e.flags.dial; dial == dialNever || dial == dialAuto && !auto || !*e.flags.collectors[finding.CheckZnode] {
		return nil
	}
	return zookeeper.NewProber(zookeeper.Options{AllowedCIDRs: e.cidrs, Interval: e.flags.dialInterval, Timeout: e.flags.dialTimeout, Logger: e.log})
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func (e *environment) colour() bool { return isTerminal(e.out) && os.Getenv("NO_COLOR") == "" }
