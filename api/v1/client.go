package v1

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
)

const (
	defaultTimeout   = 30 * time.Second
	maxDocumentBytes = 256 << 20
	maxMessageBytes  = 500
)

// ErrUnavailable marks a failure that may pass: the exporter is unreachable or not ready.
var ErrUnavailable = errors.New("the exporter has no answer")

// StatusError is an answer other than 200 OK, such as 404 for a node that does
// not exist.
type StatusError struct {
	// URL is what was asked for, without its password.
	URL  string
	Code int
	// Message is the start of the answer's body.
	Message string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s answered %d %s: %s", e.URL, e.Code, http.StatusText(e.Code), e.Message)
}

// Client asks a running exporter. It may be used concurrently.
type Client struct {
	base *url.URL
	http *http.Client
}

// NewClient returns a Client for the exporter at an address such as
// http://holdpoint.holdpoint.svc:9762. httpClient carries TLS settings and
// credentials; nil stands for one that has none and waits 30 seconds.
func NewClient(address string, httpClient *http.Client) (*Client, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || !slices.Contains([]string{"http", "https"}, base.Scheme) {
		return nil, errors.New("the exporter's address must be a URL such as http://holdpoint.holdpoint.svc:9762")
	}
	if httpClient == nil {
		httpClient = &http.Client{Timeout: defaultTimeout}
	}
	return &Client{base: base, http: httpClient}, nil
}

// Report asks whether the cluster is safe to upgrade.
func (c *Client) Report(ctx context.Context) (*Report, error) { return c.report(ctx, "") }

// NodeReport asks whether a node may be drained now.
func (c *Client) NodeReport(ctx context.Context, node string) (*Report, error) {
	// The answer for the cluster is often more lenient, and must not stand in.
	if node == "" {
		return nil, errors.New("the node's name is empty")
	}
	return c.report(ctx, node)
}

func (c *Client) report(ctx context.Context, node string) (*Report, error) {
	address := c.base.JoinPath("api/v1/report")
	if node != "" {
		address.RawQuery = url.Values{"node": {node}}.Encode()
	}
	body, sent, err := c.read(ctx, address)
	if err != nil {
		return nil, err
	}
	var report Report
	if json.Unmarshal(body, &report) != nil || !report.answers(node) {
		return nil, fmt.Errorf("%s did not send a Holdpoint report", address.Redacted())
	}
	// An older exporter serves an outdated Report as it is.
	return report.AsOf(sent), nil
}

// Plan asks for the rehearsal of a whole upgrade.
func (c *Client) Plan(ctx context.Context, options PlanOptions) (*Plan, error) {
	address := c.base.JoinPath("api/v1/plan")
	address.RawQuery = options.Query().Encode()
	body, _, err := c.read(ctx, address)
	if err != nil {
		return nil, err
	}
	var plan Plan
	if json.Unmarshal(body, &plan) != nil || plan.APIVersion != APIVersion || plan.Kind != PlanKind || !plan.Verdict.known() {
		return nil, fmt.Errorf("%s did not send a Holdpoint plan", address.Redacted())
	}
	return &plan, nil
}

// answers reports whether a decoded document is a Report on the question asked.
func (r *Report) answers(node string) bool {
	return r.APIVersion == APIVersion && r.Node == node && r.Verdict.known()
}

func (v Verdict) known() bool { return slices.Contains([]Verdict{Blocked, Unknown, Settling, Safe}, v) }

// read returns a document, and the time at which it was sent.
func (c *Client) read(ctx context.Context, address *url.URL) ([]byte, time.Time, error) {
	response, err := c.get(ctx, address)
	if err != nil {
		return nil, time.Time{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxDocumentBytes))
	if err != nil {
		return nil, time.Time{}, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return body, serverTime(response), nil
}

// get returns a response only if its status is 200 OK.
func (c *Client) get(ctx context.Context, address *url.URL) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	// The status is the answer, even if the body is cut short.
	message, _ := io.ReadAll(io.LimitReader(response.Body, maxMessageBytes))
	refusal := &StatusError{URL: address.Redacted(), Code: response.StatusCode, Message: strings.TrimSpace(string(message))}
	if refusal.Code >= http.StatusInternalServerError || refusal.Code == http.StatusTooManyRequests {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, refusal)
	}
	return nil, refusal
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
