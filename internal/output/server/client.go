package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/config"

	"github.com/holdpoint/holdpoint/internal/finding"
)

const (
	requestTimeout = 30 * time.Second
	maxReportBytes = 256 << 20
)

// ErrUnavailable marks a failure that may pass: the exporter is unreachable or not ready.
var ErrUnavailable = errors.New("the exporter has no answer")

// Client asks a running exporter for its Report.
type Client struct {
	base *url.URL
	http *http.Client
}

// NewClient returns a Client. httpConfigFile, which may be empty, holds TLS
// settings and credentials in Prometheus's format.
func NewClient(address, httpConfigFile string) (*Client, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("--server must be a URL such as http://holdpoint.holdpoint.svc:9762")
	}
	settings := &config.DefaultHTTPClientConfig
	if httpConfigFile != "" {
		if settings, _, err = config.LoadHTTPConfigFile(httpConfigFile); err != nil {
			return nil, fmt.Errorf("cannot load %s: %w", httpConfigFile, err)
		}
	}
	client, err := config.NewClientFromConfig(*settings, "holdpoint")
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", httpConfigFile, err)
	}
	client.Timeout = requestTimeout
	return &Client{base: base, http: client}, nil
}

// Report fetches the latest Report, for one node unless node is empty.
func (c *Client) Report(ctx context.Context, node string) (*finding.Report, error) {
	address := c.base.JoinPath(reportPath)
	if node != "" {
		address.RawQuery = url.Values{"node": {node}}.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, refused(address, response)
	}
	var report finding.Report
	err = json.NewDecoder(io.LimitReader(response.Body, maxReportBytes)).Decode(&report)
	if err != nil || report.APIVersion != finding.APIVersion || report.Node != node || !slices.Contains(finding.Verdicts(), report.Verdict) {
		return nil, fmt.Errorf("%s did not send a Holdpoint report; check --server", address.Redacted())
	}
	// An older exporter serves an outdated Report as it is.
	return asOf(&report, serverTime(response)), nil
}

// serverTime prefers the exporter's clock, which dated the Report, to this
// machine's, which may be wrong by minutes.
func serverTime(response *http.Response) time.Time {
	date, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		return time.Now()
	}
	return date
}

func refused(address *url.URL, response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 500))
	err := fmt.Errorf("%s answered %s: %s", address.Redacted(), response.Status, strings.TrimSpace(string(body)))
	switch code := response.StatusCode; {
	case code >= http.StatusInternalServerError, code == http.StatusTooManyRequests:
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	case code == http.StatusUnauthorized:
		return fmt.Errorf("%w; give credentials in --server.http-config-file", err)
	}
	return err
}
