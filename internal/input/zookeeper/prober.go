// Package zookeeper asks ZooKeeper ensembles how they are. It only reads, and
// keeps no connection between rounds, since a pod's shutdown hook waits for
// its clients to leave. Tenants control these servers, so it trusts neither
// the addresses in their resources nor the bytes that come back.
package zookeeper

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

// The defaults of [Options].
const (
	DefaultInterval = 10 * time.Second
	DefaultTimeout  = 5 * time.Second
)

const (
	// maxRounds is how many ensembles are asked at once.
	maxRounds = 32
	// lookEvery is how soon Run notices a new or changed ensemble.
	lookEvery = 500 * time.Millisecond
	// confirmAfter outlasts an election, and a cut-off leader's belief that it leads.
	confirmAfter = 5 * time.Second
	// maxAttempts is how many rounds Once spends on an ensemble that keeps changing.
	maxAttempts = 4
)

// Options configure a Prober. The zero value is usable.
type Options struct {
	// AllowedCIDRs, if any, are the only ranges dialled. A loopback or
	// link-local address is dialled only within a range of its own kind.
	AllowedCIDRs []netip.Prefix
	// Interval is the time from one round of an ensemble to its next.
	Interval time.Duration
	// Timeout is the deadline for asking a member, and again for reading znodes.
	Timeout time.Duration
	Logger  *slog.Logger
	// Dial replaces net.Dialer's DialContext. It is given only allowed addresses.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Prober asks ensembles and remembers their latest answers.
type Prober struct {
	options Options

	mu      sync.Mutex
	results map[cluster.Ref]kept
}

// kept is an ensemble's latest result.
type kept struct {
	*pravega.Ensemble
	// leaderless is since when every round has found no leader, or two.
	leaderless time.Time
}

// NewProber returns a Prober that has asked nothing yet.
func NewProber(options Options) *Prober {
	options.Interval = cmp.Or(options.Interval, DefaultInterval)
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	if options.Dial == nil {
		options.Dial = new(net.Dialer).DialContext
	}
	return &Prober{options: options, results: map[cluster.Ref]kept{}}
}

// Probes returns the results of Run that are still current. It never waits
// for the network.
func (p *Prober) Probes() pravega.Probes {
	p.mu.Lock()
	defer p.mu.Unlock()
	probes := pravega.Probes{Dialling: true, Ensembles: make(map[cluster.Ref]*pravega.Ensemble, len(p.results))}
	for ref, result := range p.results {
		if p.current(result.Ensemble) {
			probes.Ensembles[ref] = result.Ensemble
		}
	}
	return probes
}

// current allows for a few rounds that were slow or had to wait their turn.
func (p *Prober) current(result *pravega.Ensemble) bool {
	return time.Since(result.Asked) <= 3*(p.options.Interval+2*p.options.Timeout)
}

// Run asks each ensemble among the workloads at every interval, and as soon as
// it appears or changes. It calls changed when Probes would give other
// answers. Once ctx ends it returns, leaving no connection or goroutine behind.
func (p *Prober) Run(ctx context.Context, workloads func() []*cluster.Workload, changed func()) {
	type outcome struct {
		target target
		result *pravega.Ensemble
	}
	var rounds sync.WaitGroup
	defer rounds.Wait()
	outcomes := make(chan outcome, maxRounds)
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	plan := newSchedule(p.options.Interval)
	for {
		targets := targetsOf(workloads())
		p.forgetAllBut(targets)
		for _, t := range plan.start(targets, time.Now()) {
			rounds.Go(func() { outcomes <- outcome{t, p.round(ctx, t)} })
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case o := <-outcomes:
			plan.finish(o.target)
			// A round that was cut short says nothing about the ensemble.
			if ctx.Err() == nil && p.remember(o.target, o.result) {
				changed()
			}
		}
	}
}

// remember stores a result, and reports whether it is news.
func (p *Prober) remember(t target, result *pravega.Ensemble) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	previous, known := p.results[t.resource.Ref()]
	next := kept{Ensemble: result}
	// The elections of a rolling restart must not add up to an outage.
	if result.NoQuorum() || result.Split() {
		next.leaderless = cluster.Earliest(previous.leaderless, result.Asked)
		result.Unconfirmed = result.Asked.Sub(next.leaderless) < confirmAfter
	}
	p.results[t.resource.Ref()] = next
	return !known || !p.current(previous.Ensemble) || !sameAnswers(previous.Ensemble, result) || previous.Unconfirmed != result.Unconfirmed
}

func (p *Prober) forgetAllBut(targets map[cluster.Ref]target) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for ref := range p.results {
		if _, wanted := targets[ref]; !wanted {
			delete(p.results, ref)
		}
	}
}

func sameAnswers(a, b *pravega.Ensemble) bool {
	return a.Znodes == b.Znodes && reflect.DeepEqual(a.Members, b.Members)
}

// Once asks the ensembles among the workloads and waits for the answers. With
// no clock to tell an election from an outage, it believes that something is
// wrong only when two rounds, some seconds apart, agree.
func (p *Prober) Once(ctx context.Context, workloads []*cluster.Workload) pravega.Probes {
	var asking []*inquiry
	for _, t := range targetsOf(workloads) {
		asking = append(asking, &inquiry{target: t})
	}
	all := slices.Clone(asking)
	for attempt := 0; attempt < maxAttempts && len(asking) > 0; attempt++ {
		var rounds errgroup.Group
		rounds.SetLimit(maxRounds)
		for _, q := range asking {
			rounds.Go(func() error { return p.inquire(ctx, q) })
		}
		if rounds.Wait() != nil {
			break
		}
		asking = slices.DeleteFunc(asking, func(q *inquiry) bool { return !q.result.Unconfirmed })
		slices.SortFunc(asking, func(a, b *inquiry) int { return a.result.Asked.Compare(b.result.Asked) })
	}
	probes := pravega.Probes{Dialling: true, Ensembles: make(map[cluster.Ref]*pravega.Ensemble, len(all))}
	for _, q := range all {
		if q.result != nil {
			probes.Ensembles[q.target.resource.Ref()] = q.result
		}
	}
	return probes
}

// inquiry is an ensemble that Once is asking, and its latest answers.
type inquiry struct {
	target target
	result *pravega.Ensemble
}

// inquire runs an inquiry's next round. It fails only when ctx ends.
func (p *Prober) inquire(ctx context.Context, q *inquiry) error {
	if q.result != nil {
		select {
		case <-time.After(time.Until(q.result.Asked.Add(confirmAfter))):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	result := p.round(ctx, q.target)
	if err := ctx.Err(); err != nil {
		return err
	}
	repeated := q.result != nil && sameAnswers(q.result, result)
	result.Unconfirmed = !repeated && q.target.worthConfirming(result)
	q.result = result
	return nil
}
