package server_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/server"
)

func safeReport(source v1.TimeSource, evaluatedAt time.Time) *finding.Report {
	return &finding.Report{
		Report: v1.Report{
			APIVersion: v1.APIVersion, Verdict: v1.Safe, EvaluatedAt: evaluatedAt, TimeSource: source,
			Gate: &v1.Gate{Upgradeable: v1.GateOpen}, Totals: v1.Totals{Pods: 1, Nodes: 2},
		},
		KnownNodes: []string{"a", "b"},
	}
}

func get(t *testing.T, report *finding.Report, target string) *httptest.ResponseRecorder {
	t.Helper()
	handler := server.Handler(server.Options{
		Latest: func() (*finding.Report, error) { return report, nil }, Metrics: http.NotFoundHandler(), MetricsPath: "/metrics",
	})
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, localRequest(t, target))
	return response
}

func localRequest(tb testing.TB, target string) *http.Request {
	request := httptest.NewRequestWithContext(tb.Context(), http.MethodGet, target, nil)
	request.RemoteAddr = "127.0.0.1:40000"
	return request
}

func TestOnlyAClearQueryIsAnswered(t *testing.T) {
	report := safeReport(v1.TimeFromClock, time.Now())
	for query, want := range map[string]int{
		"":                http.StatusOK,
		"?":               http.StatusOK,
		"?node=a":         http.StatusOK,
		"?node=%61":       http.StatusOK,
		"?node=c":         http.StatusNotFound,
		"?node=%zz":       http.StatusBadRequest,
		"?node=a;x=1":     http.StatusBadRequest,
		"?node=a&node=b":  http.StatusBadRequest,
		"?node=a&%zz":     http.StatusBadRequest,
		"?node=a&nodes=b": http.StatusBadRequest,
		"?node=":          http.StatusBadRequest,
		"?Node=a":         http.StatusBadRequest,
		"?a":              http.StatusBadRequest,
		"?host=a":         http.StatusBadRequest,
		"?nodeName=c":     http.StatusBadRequest,
		"?_=1798156800":   http.StatusOK,
		"?node=c&t=1":     http.StatusNotFound,
	} {
		for _, path := range []string{"/gate", "/api/v1/report"} {
			if response := get(t, report, path+query); response.Code != want {
				t.Errorf("%s%s answers %d, want %d: %s", path, query, response.Code, want, response.Body)
			}
		}
	}
}

func TestAnOutdatedReportIsUnknown(t *testing.T) {
	for name, tt := range map[string]struct {
		source  v1.TimeSource
		age     time.Duration
		code    int
		verdict string
	}{
		"recent":      {v1.TimeFromClock, time.Minute, http.StatusOK, "safe"},
		"outdated":    {v1.TimeFromClock, 3 * time.Minute, http.StatusServiceUnavailable, "unknown"},
		"an old dump": {v1.TimeFromRecord, time.Hour, http.StatusOK, "safe"},
	} {
		report := safeReport(tt.source, time.Now().Add(-tt.age))
		for _, query := range []string{"", "?node=a"} {
			if response := get(t, report, "/gate"+query); response.Code != tt.code {
				t.Errorf("%s: /gate%s answers %d: %s", name, query, response.Code, response.Body)
			}
			if body := get(t, report, "/api/v1/report"+query).Body.String(); !strings.Contains(body, `"verdict": "`+tt.verdict+`"`) {
				t.Errorf("%s: the report%s is %s", name, query, body)
			}
		}
		if report.Verdict != v1.Safe || !report.Upgradeable() {
			t.Errorf("%s: the published Report was changed", name)
		}
	}
}
