// Package zookeeper asks ZooKeeper ensembles how they are. It only reads, and
// keeps no connection between rounds, since a pod's shutdown hook waits for
// its clients to leave. Tenants control these servers, so it trusts neither
// the addresses in their resources nor the bytes that come back.
package zookeeper

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/probe"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

const (
	// confirmAfter outlasts an election, and a cut-off leader's belief that it leads.
	confirmAfter = 5 * time.Second
	// maxAttempts is how many rounds Once spends on an ensemble that keeps changing.
	maxAttempts = 4
)

// Prober asks ensembles and remembers their latest answers.
type Prober struct {
	options probe.Options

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
func NewProber(options probe.Options) *Prober {
	return &Prober{options: options.WithDefaults(), results: map[cluster.Ref]kept{}}
}

// Probes returns the results of Run that are still current. It never waits
// for the network.
func (p *Prober) Probes() pravega.Probes {
	p.mu.Lock()
	defer p.mu.Unlock()
	probes := pravega.Probes{Dialling: true, Ensembles: make(map[cluster.Ref]*pravega.Ensemble, len(p.results))}
	for ref, result := range p.results {
		if p.options.IsCurrent(result.Asked) {
			probes.Ensembles[ref] = result.Ensemble
		}
	}
	return probes
}

// Run asks each ensemble among the workloads at every interval, and as soon as
// it appears or changes. It calls changed when Probes would give other
// answers. Once ctx ends it returns, leaving no connection or goroutine behind.
func (p *Prober) Run(ctx context.Context, workloads func() []*cluster.Workload, changed func()) {
	probe.Repeat(ctx, p.options.Interval, func() map[cluster.Ref]target {
		targets := targetsOf(workloads())
		p.forgetAllBut(targets)
		return targets
	}, func(t target) {
		// A round that was cut short says nothing about the ensemble.
		if result := p.round(ctx, t); ctx.Err() == nil && p.remember(t, result) {
			changed()
		}
	})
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
	return !known || !p.options.IsCurrent(previous.Asked) || !sameAnswers(previous.Ensemble, result) || previous.Unconfirmed != result.Unconfirmed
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
		rounds.SetLimit(probe.MaxRounds)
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
