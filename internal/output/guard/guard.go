// Package guard is a validating webhook on pods/eviction. It answers 429 while
// a pod may not go, so that drainers which never ask Holdpoint wait all the same.
//
// It needs no leader. Replicas agree through one Lease for each workload, in
// which they reserve a pod before they let its eviction through.
package guard

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/probe"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// Options configures a Guard.
type Options struct {
	Mode v1.GuardMode
	// ExemptUsers may evict any pod.
	ExemptUsers []string
	// State is the state ConfigMap, beside which the Leases are.
	State types.NamespacedName

	// Latest returns the latest evaluation, or nil before the first. CatchUp waits
	// until it reflects every change that the watches have seen.
	Latest  func() *engine.Evaluation
	CatchUp func(context.Context) error
	// Read lists objects from the API server, and not from a cache.
	Read func(context.Context, source.Kind, source.Selection) ([]cluster.Record, error)
	// Members is nil unless the definitions' probes are asked.
	Members *probe.Prober
	// Leases are those of the state's namespace.
	Leases coordinationclient.LeaseInterface
	// Core is the client of the core API group, with which the guard probes itself.
	Core rest.Interface

	Now        func() time.Time
	Events     record.EventRecorder
	Registerer prometheus.Registerer
	Log        *slog.Logger
}

// Guard answers admission reviews. It is safe for concurrent use.
type Guard struct {
	options Options
	metrics metrics
	turns   turns
	holds   holds
	// unreachable is why the API server does not call the guard, or nil.
	unreachable atomic.Pointer[error]
}

// New returns a Guard. It makes no request.
func New(options Options) *Guard {
	return &Guard{options: options, metrics: newMetrics(options.Registerer)}
}

// Status returns what a Report says of the guard.
func (g *Guard) Status() *v1.Guard {
	status := &v1.Guard{Mode: g.options.Mode, Holds: g.holds.current(g.options.Latest(), g.options.Now())}
	if err := g.unreachable.Load(); err != nil {
		status.Unreachable = (*err).Error()
	}
	return status
}
