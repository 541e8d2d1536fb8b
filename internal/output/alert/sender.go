package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	requestTimeout = 10 * time.Second
	retryAfter     = 5 * time.Second
	// batchSize keeps a request within the body limit of a typical proxy.
	batchSize = 200
)

// sender talks to one Alertmanager, at whatever pace that one allows.
type sender struct {
	endpoint string
	client   *http.Client
	logger   *slog.Logger
	// latest holds the alerts that are yet to be sent. Each set is complete, so a
	// newer one replaces an older and nothing queues.
	latest              chan []Alert
	successes, failures prometheus.Counter
}

func newSender(address string, client *http.Client, requests *prometheus.CounterVec, logger *slog.Logger) (*sender, error) {
	// The errors do not quote the URL, which may hold a password.
	base, err := url.Parse(address)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" {
		return nil, errors.New("an Alertmanager URL must look like http://alertmanager.monitoring:9093")
	}
	if base.User != nil || base.RawQuery != "" {
		return nil, fmt.Errorf("the Alertmanager URL for %s has credentials or a query; put credentials in the HTTP configuration file", base.Host)
	}
	return &sender{
		endpoint:  base.JoinPath("api/v2/alerts").String(),
		client:    client,
		logger:    logger.With("alertmanager", address),
		latest:    make(chan []Alert, 1),
		successes: requests.WithLabelValues(address, "success"),
		failures:  requests.WithLabelValues(address, "failure"),
	}, nil
}

// offer never blocks, as long as one goroutine calls it.
func (s *sender) offer(alerts []Alert) {
	select {
	case <-s.latest:
	default:
	}
	s.latest <- alerts
}

func (s *sender) run(ctx context.Context) {
	var (
		alerts []Alert
		retry  <-chan time.Time // Nil unless the last attempt failed.
	)
	for {
		select {
		case <-ctx.Done():
			return
		case alerts = <-s.latest:
		case <-retry:
		}
		err := s.send(ctx, alerts)
		switch wasFailing := retry != nil; {
		case ctx.Err() != nil:
			return
		case err != nil && !wasFailing:
			s.logger.Warn("Cannot send alerts; trying again until it works", "err", err)
		case err == nil && wasFailing:
			s.logger.Info("Alerts are being accepted again")
		}
		retry = nil
		if err != nil {
			retry = time.After(retryAfter)
		}
	}
}

// send posts even an empty list, so that a wrong URL or credential shows before
// the night when it matters.
func (s *sender) send(ctx context.Context, alerts []Alert) error {
	for {
		size := min(batchSize, len(alerts))
		if err := s.post(ctx, alerts[:size]); err != nil {
			s.failures.Inc()
			return err
		}
		s.successes.Inc()
		if alerts = alerts[size:]; len(alerts) == 0 {
			return nil
		}
	}
}

func (s *sender) post(ctx context.Context, alerts []Alert) error {
	batch := append([]Alert{}, alerts...) // The senders share the original, and nil would encode as null.
	for i := range batch {
		if batch[i].EndsAt.IsZero() {
			batch[i].EndsAt = time.Now().Add(validity)
		}
	}
	body, err := json.Marshal(batch)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.endpoint, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 256)) // The status is what counts.
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("POST %s: %s: %q", s.endpoint, response.Status, bytes.TrimSpace(answer))
	}
	return nil
}
