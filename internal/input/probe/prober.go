package probe

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// Route connects to a port of a pod whose address may be dialled.
type Route func(ctx context.Context, pod *cluster.Pod, address netip.AddrPort) (io.ReadWriteCloser, error)

// Prometheus returns the latest scrape of some series from each of a workload's pods.
type Prometheus func(ctx context.Context, w *cluster.Workload, series []string) (map[string]Scrape, error)

// Directly is the Route from inside the cluster.
func (o Options) Directly() Route {
	dial := o.WithDefaults().Dial
	return func(ctx context.Context, _ *cluster.Pod, address netip.AddrPort) (io.ReadWriteCloser, error) {
		return dial(ctx, "tcp", address.String())
	}
}

// Nowhere is the Route that leaves everything to Prometheus.
func Nowhere(context.Context, *cluster.Pod, netip.AddrPort) (io.ReadWriteCloser, error) {
	return nil, notDialledError{errors.New("--probe.dial is never, and Prometheus has none of its series")}
}

// Prober asks members and remembers their latest replies.
type Prober struct {
	options    Options
	route      Route
	prometheus Prometheus

	mu      sync.Mutex
	results map[cluster.Ref]result
}

type result struct {
	asked   time.Time
	replies cluster.Replies
}

// NewProber returns a Prober that has asked nothing yet. prometheus may be nil.
func NewProber(options Options, route Route, prometheus Prometheus) *Prober {
	return &Prober{options: options.WithDefaults(), route: route, prometheus: prometheus, results: map[cluster.Ref]result{}}
}

// Replies returns those that are still current. It never waits for the network.
func (p *Prober) Replies() cluster.Replies {
	p.mu.Lock()
	defer p.mu.Unlock()
	replies := cluster.Replies{}
	for _, result := range p.results {
		if p.options.IsCurrent(result.asked) {
			maps.Copy(replies, result.replies)
		}
	}
	return replies
}

// Run keeps asking until ctx ends. It calls changed when Replies would give others.
func (p *Prober) Run(ctx context.Context, latest func() ([]*cluster.Workload, *systems.Catalog), changed func()) {
	Repeat(ctx, p.options.Interval, func() map[cluster.Ref]target {
		targets := targetsOf(latest())
		p.mu.Lock()
		defer p.mu.Unlock()
		maps.DeleteFunc(p.results, func(at cluster.Ref, _ result) bool { return targets[at].Workload == nil })
		return targets
	}, func(t target) {
		if p.refresh(ctx, t) {
			changed()
		}
	})
}

// Once asks all the workloads, and waits for their replies.
func (p *Prober) Once(ctx context.Context, workloads []*cluster.Workload, catalog *systems.Catalog) cluster.Replies {
	var rounds errgroup.Group
	rounds.SetLimit(MaxRounds)
	for _, t := range targetsOf(workloads, catalog) {
		rounds.Go(func() error {
			p.refresh(ctx, t)
			return nil
		})
	}
	_ = rounds.Wait() // A failure is a reply.
	return p.Replies()
}

// Afresh asks a workload's members now, for a decision that no older reply will do for.
// It does not wait again for those that never answer.
func (p *Prober) Afresh(ctx context.Context, w *cluster.Workload, catalog *systems.Catalog) cluster.Replies {
	t, hasProbes := targetsOf([]*cluster.Workload{w}, catalog)[w.Ref]
	if !hasProbes {
		return cluster.Replies{}
	}
	earlier := p.resultOf(w.Ref).replies
	mayAnswer := func(member cluster.Replica) bool { return earlier[member.Pod.UID].Outcome != v1.OutcomeUnanswered }
	replies := cluster.Replies{}
	maps.Copy(replies, earlier)
	maps.Copy(replies, p.ask(ctx, t, earlier, mayAnswer))
	return replies
}

func (p *Prober) resultOf(at cluster.Ref) result {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.results[at]
}

// refresh runs a round, and reports whether it has brought news.
func (p *Prober) refresh(ctx context.Context, t target) bool {
	earlier, next := p.resultOf(t.Ref), result{asked: time.Now()}
	next.replies = p.ask(ctx, t, earlier.replies, func(cluster.Replica) bool { return true })
	// A round that was cut short says nothing about the members.
	if ctx.Err() != nil {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.results[t.Ref] = next
	return !p.options.IsCurrent(earlier.asked) || !maps.Equal(earlier.replies, next.replies)
}
