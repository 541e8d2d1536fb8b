package metrics

import (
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

func TestHandlerWritesWhatTheLibraryWould(t *testing.T) {
	t.Parallel()
	odd := finding.Workload{Namespace: "a\\b", Kind: "Stateful\nSet", Name: `"é"`}
	report := &finding.Report{Report: v1.Report{
		Verdict: finding.Blocked,
		Checks:  []finding.CheckStatus{{Name: finding.CheckSpread, Status: finding.OK}},
		Findings: []finding.Finding{{
			Key: finding.Key{Check: finding.CheckSpread, Reason: finding.SingleZone, Workload: odd}, Since: time.Unix(1778907850, 0),
		}},
		Measurements: finding.Measurements{Spread: []finding.Spread{{Workload: odd, Topology: "node", Domains: 3}, {Workload: odd, Topology: "zone"}}},
	}}
	var want strings.Builder
	for _, family := range gather(t, report) {
		if _, err := expfmt.MetricFamilyToText(&want, family); err != nil {
			t.Fatal(err)
		}
	}
	response := httptest.NewRecorder()
	NewExporter().Handler(func() *finding.Report { return report }).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	got := response.Body.String()
	ours, process := got[:min(len(got), want.Len())], got[min(len(got), want.Len()):]
	if !slices.Equal(sortedLines(ours), sortedLines(want.String())) || !strings.Contains(process, "\ngo_goroutines ") {
		t.Errorf("got:\n%s\nwant the process's metrics after these, in any order:\n%s", got, &want)
	}
}

func TestNoControlByteReachesALabel(t *testing.T) {
	t.Parallel()
	workload := finding.Workload{Namespace: "shop", Kind: "Set\r", Name: "\x1b[2Jdb"}
	report := &finding.Report{Report: v1.Report{Measurements: finding.Measurements{Actions: []finding.Action{{Workload: workload, Rack: "r\x00", Name: "a\xff"}}}}}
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
			gauge.samples(report, func(w finding.Workload, value float64, labels ...string) {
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
