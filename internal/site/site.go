// Package site is one cluster as Holdpoint deals with it: its inputs, its
// evaluation loop, its stored state and its leader. A Site shares nothing that
// changes with another, so a process can have several.
package site

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/config"
	"github.com/holdpoint/holdpoint/internal/input/probe"
	"github.com/holdpoint/holdpoint/internal/input/query"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/input/zookeeper"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
)

// RequestTimeout bounds a command's own requests, so that none hangs.
const RequestTimeout = 30 * time.Second

// Site is one cluster, live or in files, and how to judge it.
type Site struct {
	// Name, if set, is what reports call the cluster.
	Name string
	// Exactly one of Connection and ReadFiles is set.
	Connection *Connection
	ReadFiles  func(context.Context, source.FileOptions) (*cluster.Snapshot, error)

	// Namespaces is empty for all.
	Namespaces []string
	// Policy is what the flags ask. Config adds to it, and may be reloaded.
	Policy engine.Policy
	Config *config.File
	// Now, unless it is zero, is the time of every evaluation.
	Now time.Time
	// State is the ConfigMap of an exporter's state, or zero for none.
	State types.NamespacedName
	// StaleAfter is how long the API server may be silent before the checks fail.
	StaleAfter time.Duration
	// Prober is nil unless the znode check may dial pods.
	Prober *zookeeper.Prober
	// Members is nil unless the definitions' probes are asked.
	Members *probe.Prober
	// Asker is nil without a Prometheus to ask.
	Asker *query.Asker
	Log   *slog.Logger

	// guards is true if a guard runs, which must know its webhook whichever checks are on.
	guards bool
}

// name is empty for files that the user has not named.
func (s *Site) name() string {
	if s.Connection == nil {
		return s.Name
	}
	return cmp.Or(s.Name, s.Connection.name)
}

func (s *Site) hasState() bool { return s.State.Name != "" }

// policy returns the flags' policy with the configuration as it is now.
func (s *Site) policy() engine.Policy { return s.Config.Config().Apply(s.Policy) }

// Scope returns what the enabled checks read.
func (s *Site) Scope() source.Scope { return s.scopeOf(s.policy()) }

func (s *Site) scopeOf(policy engine.Policy) source.Scope {
	kinds := policy.Kinds()
	if !slices.Contains(policy.Disabled, finding.CheckSpread) {
		kinds = append(kinds, relocate.Kinds()...)
	}
	if s.guards {
		kinds = append(kinds, cluster.KindValidatingWebhooks, cluster.KindNamespace)
	}
	return source.Scope{
		Namespaces: s.Namespaces, Kinds: kinds,
		Systems: policy.Grouping.Systems, ConfigMaps: source.ImageConfigs(policy.ImageConfigs),
	}
}

// moment says what time it is for a Snapshot.
func (s *Site) moment(origin cluster.Origin) engine.Moment {
	switch {
	case !s.Now.IsZero():
		return engine.Moment{Now: s.Now, Source: v1.TimeFromFlag}
	case !origin.RecordedAt.IsZero():
		return engine.Moment{Now: origin.RecordedAt, Source: v1.TimeFromRecord}
	case origin.FromFiles:
		return engine.Moment{Now: origin.NewestEvent, Source: v1.TimeFromEvidence}
	}
	return engine.At(time.Now())
}
