package metrics

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"

	"github.com/holdpoint/holdpoint/internal/finding"
)

func TestHandlerWritesWhatTheLibraryWould(t *testing.T) {
	t.Parallel()
	odd := finding.Workload{Namespace: "a\\b", Kind: "Stateful\nSet", Name: `"é"`}
	report := &finding.Report{
		Verdict: finding.Blocked,
		Checks:  []finding.CheckStatus{{Name: finding.CheckSpread, Status: finding.OK}},
		Findings: []finding.Finding{{
			Key: finding.Key{Check: finding.CheckSpread, Reason: finding.SingleZone, Workload: odd}, Since: time.Unix(1778907850, 0),
		}},
		Measurements: finding.Measurements{Spread: []finding.Spread{{Workload: odd, Topology: "node", Domains: 3}, {Workload: odd, Topology: "zone"}}},
	}
	var want strings.Builder
	for _, family := range Families(report) {
		if _, err := expfmt.MetricFamilyToText(&want, family); err != nil {
			t.Fatal(err)
		}
	}
	response := httptest.NewRecorder()
	NewExporter().Handler(func() *finding.Report { return report }).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	process, ok := strings.CutPrefix(response.Body.String(), want.String())
	if !ok || !strings.Contains(process, "\ngo_goroutines ") {
		t.Errorf("got:\n%s\nwant the process's metrics after:\n%s", response.Body, &want)
	}
}
