package query

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// The defaults of Options.
const (
	DefaultInterval = 15 * time.Second
	DefaultTimeout  = 10 * time.Second
)

const (
	// maxInFlight leaves most of the 20 queries that Prometheus runs at once to its rules.
	maxInFlight = 4
	// newQueryDelay is how long a query that has never been asked may wait.
	newQueryDelay = time.Second
)

// Options are the flags that begin with --prometheus.
type Options struct {
	URL string
	// HTTPConfigFile holds TLS settings and credentials in Prometheus's format.
	HTTPConfigFile string
	Interval       time.Duration
	// Timeout is for all the queries of one round together, which bounds the age
	// of an answer however many there are.
	Timeout time.Duration
}

// Asker keeps the latest answers to the workloads' queries.
type Asker struct {
	prometheus        promv1.API
	interval, timeout time.Duration
	// answers points to a map that is never changed.
	answers atomic.Pointer[cluster.Answers]
}

// NewAsker checks the options, and makes no request.
func NewAsker(options Options) (*Asker, error) {
	if options.Interval < time.Second || options.Timeout < time.Second {
		return nil, errors.New("--prometheus.interval and --prometheus.timeout must be at least 1s")
	}
	prometheus, err := connect(options.URL, options.HTTPConfigFile)
	if err != nil {
		return nil, err
	}
	asker := &Asker{prometheus: prometheus, interval: options.Interval, timeout: options.Timeout}
	asker.answers.Store(&cluster.Answers{})
	return asker, nil
}

// Answers returns what Run last heard, without waiting.
func (a *Asker) Answers() cluster.Answers { return *a.answers.Load() }

// Once asks each query of the workloads.
func (a *Asker) Once(ctx context.Context, workloads []*cluster.Workload) cluster.Answers {
	return a.askAll(ctx, queriesOf(workloads))
}

// Run asks at every interval, and sooner for a new query, until ctx ends. It
// calls changed when an answer differs from the last.
func (a *Asker) Run(ctx context.Context, workloads func() []*cluster.Workload, changed func()) {
	ticker := time.NewTicker(newQueryDelay)
	defer ticker.Stop()
	var lastRound time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		queries, last := queriesOf(workloads()), a.Answers()
		next := cluster.Answers{}
		if time.Since(lastRound) >= a.interval {
			lastRound = time.Now()
		} else {
			maps.Copy(next, last)
		}
		isAnswered := func(promQL string) bool {
			_, found := next[promQL]
			return found
		}
		maps.Copy(next, a.askAll(ctx, slices.DeleteFunc(queries, isAnswered)))
		// The failures of a round that a shutdown cut short say nothing of Prometheus.
		if ctx.Err() == nil && !maps.EqualFunc(last, next, sameAnswer) {
			a.answers.Store(&next)
			changed()
		}
	}
}

func sameAnswer(a, b cluster.Answer) bool {
	return a.Doubt == b.Doubt && slices.Equal(a.AboveZero, b.AboveZero)
}

// queriesOf returns each query once, however many workloads have it.
func queriesOf(workloads []*cluster.Workload) []string {
	var queries []string
	for _, w := range workloads {
		for _, query := range w.Queries {
			queries = append(queries, query.PromQL)
		}
	}
	slices.Sort(queries)
	return slices.Compact(queries)
}

func (a *Asker) askAll(ctx context.Context, queries []string) cluster.Answers {
	ctx, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	inOrder := make([]cluster.Answer, len(queries))
	var requests errgroup.Group
	requests.SetLimit(maxInFlight)
	for i, promQL := range queries {
		requests.Go(func() error {
			inOrder[i] = ask(ctx, a.prometheus, promQL)
			return nil
		})
	}
	_ = requests.Wait() // A failure is an answer.
	answers := make(cluster.Answers, len(queries))
	for i, promQL := range queries {
		answers[promQL] = inOrder[i]
	}
	return answers
}
