package alert

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/config"

	"github.com/holdpoint/holdpoint/internal/finding"
)

const (
	// pollInterval is how often the Notifier looks at the latest Report. It
	// polls so that it can notice when no new one comes.
	pollInterval = time.Second
	// validity is how long Alertmanager keeps an alert that is not sent again. It
	// outlasts a restart of the exporter together with the longest delay of a rule.
	validity = 10 * time.Minute
	// maxResend leaves room for several sendings to fail before an alert lapses.
	maxResend = validity / 4
)

// Options configure a Notifier.
type Options struct {
	// URLs name every instance of Alertmanager.
	URLs []string
	// HTTPConfigFile holds Prometheus's HTTP client configuration. It may be empty.
	HTTPConfigFile string
	// Resend is how often alerts are sent when nothing changes.
	Resend time.Duration
	// Labels and ExternalURL are as for [NewTracker].
	Labels      map[string]string
	ExternalURL string
}

// Notifier keeps every Alertmanager told of the alerts. Every replica runs one,
// leader or not: Alertmanager merges their alerts, and there is no leader just
// when the API server is down and it matters most.
type Notifier struct {
	tracker *Tracker
	resend  time.Duration
	senders []*sender
}

// NewNotifier checks the options and registers the Notifier's metrics. It
// contacts nothing.
func NewNotifier(options Options, registerer prometheus.Registerer, logger *slog.Logger) (*Notifier, error) {
	if options.Resend < pollInterval || options.Resend > maxResend {
		return nil, fmt.Errorf("the resend interval %s must be between %s and %s", options.Resend, pollInterval, maxResend)
	}
	tracker, err := NewTracker(options.Labels, options.ExternalURL)
	if err != nil {
		return nil, err
	}
	client, err := newClient(options.HTTPConfigFile)
	if err != nil {
		return nil, err
	}
	requests := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "holdpoint_alertmanager_requests_total",
		Help: "Requests that posted alerts to an Alertmanager, by outcome: success or failure. Only with direct alerting.",
	}, []string{"alertmanager", "outcome"})
	n := &Notifier{tracker: tracker, resend: options.Resend}
	for _, url := range slices.Compact(slices.Sorted(slices.Values(options.URLs))) {
		s, err := newSender(url, client, requests, logger)
		if err != nil {
			return nil, err
		}
		n.senders = append(n.senders, s)
	}
	if err := registerer.Register(requests); err != nil {
		return nil, fmt.Errorf("register the metrics of direct alerting: %w", err)
	}
	return n, nil
}

func newClient(file string) (*http.Client, error) {
	settings := config.DefaultHTTPClientConfig
	if file != "" {
		loaded, _, err := config.LoadHTTPConfigFile(file)
		if err != nil {
			return nil, fmt.Errorf("read Alertmanager's HTTP configuration %s: %w", file, err)
		}
		settings = *loaded
	}
	// A redirect turns the POST into a GET, whose success would hide the loss of the alerts.
	settings.FollowRedirects = false
	client, err := config.NewClientFromConfig(settings, "alertmanager")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return client, nil
}

// Run sends the alerts of the latest Report, which is nil before the first
// evaluation, until ctx ends. It resolves nothing on its way out: the faults
// remain, and another replica or the next process goes on sending them.
func (n *Notifier) Run(ctx context.Context, latest func() *finding.Report) {
	var senders sync.WaitGroup
	defer senders.Wait()
	for _, s := range n.senders {
		senders.Go(func() { s.run(ctx) })
	}
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var due time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		report, now := latest(), time.Now()
		if report == nil {
			continue
		}
		if changed := n.tracker.Update(report, now); changed || !now.Before(due) {
			due = now.Add(n.resend)
			alerts := n.tracker.Alerts()
			for _, s := range n.senders {
				s.offer(alerts)
			}
		}
	}
}
