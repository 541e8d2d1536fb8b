package metrics

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

func TestFamiliesAreWhatARegistryWouldGather(t *testing.T) {
	t.Parallel()
	odd := v1.Workload{Namespace: "a\\b", Kind: "Stateful\nSet", Name: `"é"`}
	report := &finding.Report{Report: v1.Report{
		Verdict: v1.Blocked,
		Checks:  []v1.CheckStatus{{Name: finding.CheckSpread, Status: v1.OK}},
		Findings: []v1.Finding{{
			Key: v1.Key{Check: finding.CheckSpread, Reason: finding.SingleZone, Workload: odd}, Since: time.Unix(1778907850, 0),
		}},
		Measurements: v1.Measurements{Spread: []v1.Spread{{Workload: odd, Topology: "node", Domains: 3}, {Workload: odd, Topology: "zone"}}},
	}}
	var want strings.Builder
	for _, family := range gather(t, report) {
		if _, err := expfmt.MetricFamilyToText(&want, family); err != nil {
			t.Fatal(err)
		}
	}
	var got strings.Builder
	if err := WriteText(&got, report); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(sortedLines(got.String()), sortedLines(want.String())) {
		t.Errorf("got:\n%s\nwant these, in any order:\n%s", &got, &want)
	}
}

func TestHandlerNegotiatesAndFollowsTheReport(t *testing.T) {
	t.Parallel()
	protobuf := expfmt.NewFormat(expfmt.TypeProtoDelim)
	for name, tt := range map[string]struct {
		accept, encoding string
		format           expfmt.FormatType
	}{
		"text":             {format: expfmt.TypeTextPlain},
		"gzipped text":     {encoding: "gzip", format: expfmt.TypeTextPlain},
		"gzipped protobuf": {accept: string(protobuf), encoding: "gzip", format: expfmt.TypeProtoDelim},
	} {
		t.Run(name, func(t *testing.T) {
			var report *finding.Report
			handler := NewExporter().Handler(func() *finding.Report { return report })
			scrape := func() map[string]*dto.MetricFamily {
				request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil)
				request.Header.Set("Accept", tt.accept)
				request.Header.Set("Accept-Encoding", tt.encoding)
				response := httptest.NewRecorder()
				handler.ServeHTTP(response, request)
				format := expfmt.Format(response.Header().Get("Content-Type"))
				if format.FormatType() != tt.format || response.Header().Get("Content-Encoding") != tt.encoding {
					t.Fatalf("the headers are %v", response.Header())
				}
				return decode(t, response, format)
			}
			if families := scrape(); families["go_goroutines"] == nil || families["holdpoint_workloads"] != nil {
				t.Errorf("want only the process's metrics before the first Report; got %v", families)
			}
			for _, workloads := range []int{3, 4} {
				report = &finding.Report{Report: v1.Report{Totals: v1.Totals{Workloads: workloads}}}
				families := scrape()
				samples := families["holdpoint_workloads"].GetMetric()
				if families["go_goroutines"] == nil || len(samples) != 1 || samples[0].GetGauge().GetValue() != float64(workloads) {
					t.Errorf("want the process's metrics and %d workloads; got %v", workloads, families)
				}
			}
		})
	}
}

func decode(t *testing.T, response *httptest.ResponseRecorder, format expfmt.Format) map[string]*dto.MetricFamily {
	t.Helper()
	var body io.Reader = response.Body
	if response.Header().Get("Content-Encoding") == "gzip" {
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			t.Fatal(err)
		}
		body = unzipped
	}
	families := map[string]*dto.MetricFamily{}
	decoder := expfmt.NewDecoder(body, format)
	for {
		family := &dto.MetricFamily{}
		err := decoder.Decode(family)
		if errors.Is(err, io.EOF) {
			return families
		}
		if err != nil {
			t.Fatal(err)
		}
		families[family.GetName()] = family
	}
}

func TestNoControlByteReachesALabel(t *testing.T) {
	t.Parallel()
	workload := v1.Workload{Namespace: "shop", Kind: "Set\r", Name: "\x1b[2Jdb"}
	report := &finding.Report{Report: v1.Report{Measurements: v1.Measurements{Actions: []v1.Action{{Workload: workload, Rack: "r\x00", Name: "a\xff"}}}}}
	var text strings.Builder
	if err := WriteText(&text, report); err != nil {
		t.Fatal(err)
	}
	const want = `{action="a\\xff",rack="r\\x00",workload="\\x1b[2Jdb",workload_kind="Set\\r",workload_namespace="shop"}`
	if !strings.Contains(text.String(), want) {
		t.Errorf("want %s in %q", want, &text)
	}
}

// gather has a strict registry check and sort a Report's samples.
func gather(t *testing.T, report *finding.Report) []*dto.MetricFamily {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		for _, gauge := range Gauges() {
			description := prometheus.NewDesc(gauge.Name, gauge.Help, gauge.labelNames(), nil)
			gauge.samples(report, func(w v1.Workload, value float64, labels ...string) {
				if gauge.PerWorkload {
					labels = append([]string{w.Namespace, w.Kind, w.Name}, labels...)
				}
				for i, label := range labels {
					labels[i] = finding.LabelValue(label)
				}
				metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
			})
		}
	}))
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	return families
}

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }
