package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/common/config"
	"golang.org/x/time/rate"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/site"
)

// serverPollInterval is how often --wait asks --server.
const serverPollInterval = 500 * time.Millisecond

// newServerClient returns a client for --server. httpConfigFile, which may be
// empty, holds TLS settings and credentials in Prometheus's format.
func newServerClient(address, httpConfigFile string) (*v1.Client, error) {
	settings := &config.DefaultHTTPClientConfig
	if httpConfigFile != "" {
		var err error
		settings, _, err = config.LoadHTTPConfigFile(httpConfigFile)
		if err != nil {
			return nil, fmt.Errorf("cannot load %s: %w", httpConfigFile, err)
		}
	}
	httpClient, err := config.NewClientFromConfig(*settings, "holdpoint")
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", httpConfigFile, err)
	}
	httpClient.Timeout = site.RequestTimeout
	client, err := v1.NewClient(address, httpClient)
	if err != nil {
		return nil, fmt.Errorf("--server: %w", err)
	}
	return client, nil
}

// withServerHint adds the flag that mends a client's error, if there is one.
func withServerHint(err error) error {
	refusal, refused := errors.AsType[*v1.StatusError](err)
	switch {
	case !refused:
		return fmt.Errorf("%w; check --server", err)
	case refusal.Code == http.StatusUnauthorized:
		return fmt.Errorf("%w; give credentials in --server.http-config-file", err)
	}
	return err
}

func (f *checkFlags) askServer(ctx context.Context, env *environment) (*finding.Report, error) {
	client, err := newServerClient(f.server, f.serverConfig)
	if err != nil {
		return nil, err
	}
	ask := client.Report
	if f.node != "" {
		ask = func(ctx context.Context) (*v1.Report, error) { return client.NodeReport(ctx, f.node) }
	}
	pace := rate.NewLimiter(rate.Every(serverPollInterval), 1)
	return f.await(ctx, env, func() (*finding.Report, error) {
		select {
		case <-ctx.Done():
		case <-time.After(pace.Reserve().Delay()):
		}
		report, err := ask(ctx)
		switch {
		case errors.Is(err, v1.ErrUnavailable):
			return f.noAnswer(v1.Cluster{}, err), nil
		case err != nil:
			return nil, withServerHint(err)
		}
		return &finding.Report{Report: *report}, nil
	})
}
