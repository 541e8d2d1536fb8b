package lab

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Server is a running `holdpoint serve`. [Process] has its log and ways to end it.
type Server struct {
	*Process
	// URL has no trailing slash. A test of TLS changes it, and Client, after
	// [SpawnServer].
	URL string
	// Client is nil for the default one.
	Client *http.Client
}

// Serve runs `holdpoint serve` on a free port and waits until it is ready.
func Serve(t T, args ...string) *Server {
	t.Helper()
	s := SpawnServer(t, args...)
	s.WaitReady(t)
	return s
}

// SpawnServer is [Serve] without the wait.
func SpawnServer(t T, args ...string) *Server {
	t.Helper()
	address := Address(t)
	args = append([]string{"serve", "--web.listen-address=" + address}, args...)
	return &Server{Process: Spawn(t, Command{Program: Binary(t), Args: args}), URL: "http://" + address}
}

// WaitReady waits for the first evaluation, as after a [Process.Restart].
func (s *Server) WaitReady(t T) {
	t.Helper()
	s.WaitFor(t, "Holdpoint to be ready", Answers(t.Context(), s.Client, s.URL+"/-/ready"))
}

// Get fetches a path such as "/gate". Any status will do, but there must be one.
func (s *Server) Get(t T, path string) Response {
	t.Helper()
	response, err := Get(t.Context(), s.Client, s.URL+path)
	must(t, err, "GET %s", path)
	return response
}

// Scrape fetches and parses /metrics.
func (s *Server) Scrape(t T) Metrics {
	t.Helper()
	response := s.Get(t, "/metrics")
	if response.Code != http.StatusOK {
		t.Fatalf("GET /metrics: %d %s", response.Code, response.Body)
	}
	return ParseMetrics(t, response.Body)
}

// Metrics are the samples of one scrape.
type Metrics []*model.Sample

// ParseMetrics parses Prometheus's text format.
func ParseMetrics(t T, text string) Metrics {
	t.Helper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	must(t, err, "parse metrics")
	var metrics Metrics
	for name, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		must(t, err, "read %s", name)
		metrics = append(metrics, samples...)
	}
	return metrics
}

// Select returns the samples of a metric that have all the labels, each given
// as "name=value".
func (m Metrics) Select(name string, labels ...string) Metrics {
	var selected Metrics
	for _, sample := range m {
		matches := string(sample.Metric[model.MetricNameLabel]) == name
		for _, label := range labels {
			key, value, _ := strings.Cut(label, "=")
			matches = matches && string(sample.Metric[model.LabelName(key)]) == value
		}
		if matches {
			selected = append(selected, sample)
		}
	}
	return selected
}

// Expect returns an error unless [Metrics.Select] finds exactly one sample, of
// the wanted value.
func (m Metrics) Expect(want float64, name string, labels ...string) error {
	if selected := m.Select(name, labels...); len(selected) != 1 || float64(selected[0].Value) != want {
		return fmt.Errorf("want one %s%v of %v, have %v", name, labels, want, m.Select(name))
	}
	return nil
}
