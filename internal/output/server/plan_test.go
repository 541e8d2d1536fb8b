package server_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/output/server"
)

// plannable is the Report of a safe cluster, evaluated some time ago.
func plannable(age time.Duration) *finding.Report {
	c := fixture.New("a", "b", "c", "d")
	c.StatefulSet("db", fixture.LocalVolumes, "a", "b", "c")
	evaluation, _ := engine.Evaluate(engine.Inputs{Snapshot: c.Snapshot()}, engine.Memory{}, engine.Policy{}, engine.At(time.Now().Add(-age)))
	return evaluation.Report
}

func TestOnlyAClearQueryIsPlanned(t *testing.T) {
	report := plannable(0)
	for query, want := range map[string]int{
		"":                                     http.StatusOK,
		"?max-parallel=3&node-time=5m":         http.StatusOK,
		"?selector=kubernetes.io/hostname%3Da": http.StatusOK,
		"?selector=pool%3Dnone":                http.StatusBadRequest,
		"?selector=a+in":                       http.StatusBadRequest,
		"?selector=":                           http.StatusBadRequest,
		"?selecter=a":                          http.StatusBadRequest,
		"?max-parallel=0":                      http.StatusBadRequest,
		"?max-parallel=many":                   http.StatusBadRequest,
		"?max-parallel=1&max-parallel=2":       http.StatusBadRequest,
		"?node-time=10":                        http.StatusBadRequest,
		"?node-time=%zz":                       http.StatusBadRequest,
	} {
		if response := get(t, report, "/api/v1/plan"+query); response.Code != want {
			t.Errorf("%s answers %d, want %d: %s", query, response.Code, want, response.Body)
		}
	}
}

func TestTheClientGetsThePlanThatItAsksFor(t *testing.T) {
	for age, verdict := range map[time.Duration]v1.Verdict{0: v1.Safe, time.Hour: v1.Unknown} {
		report := plannable(age)
		exporter := httptest.NewServer(server.Handler(server.Options{
			Latest: func() (*finding.Report, error) { return report, nil }, Metrics: http.NotFoundHandler(), MetricsPath: "/metrics",
		}))
		t.Cleanup(exporter.Close)
		client, err := v1.NewClient(exporter.URL, nil)
		if err != nil {
			t.Fatal(err)
		}
		plan, err := client.Plan(t.Context(), v1.PlanOptions{Selector: "kubernetes.io/hostname in (a,b,d)", MaxParallel: 2, NodeTime: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		if plan.Verdict != verdict || len(plan.Waves) != 2 || plan.Seconds != 120 {
			t.Errorf("from a Report of age %s: %+v", age, plan)
		}
	}
}

func TestThePlanIsGuarded(t *testing.T) {
	handler := server.Handler(server.Options{
		Latest: func() (*finding.Report, error) { return plannable(0), nil }, Metrics: http.NotFoundHandler(), MetricsPath: "/metrics",
		Guard: func(http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
		},
	})
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/api/v1/plan", nil))
	if response.Code != http.StatusUnauthorized {
		t.Errorf("answers %d without credentials", response.Code)
	}
}
