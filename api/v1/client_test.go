package v1_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

func clientOf(t *testing.T, handler http.HandlerFunc) *v1.Client {
	t.Helper()
	exporter := httptest.NewServer(handler)
	t.Cleanup(exporter.Close)
	client, err := v1.NewClient(exporter.URL+"/prefix", nil)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestTheClientJudgesAgeByTheExportersClock(t *testing.T) {
	// The exporter's clock is a day behind.
	report := v1.Report{
		APIVersion: v1.APIVersion, Verdict: v1.Safe, Gate: &v1.Gate{Upgradeable: v1.GateOpen},
		EvaluatedAt: time.Now().Add(-24 * time.Hour), TimeSource: v1.TimeFromClock,
	}
	for age, want := range map[time.Duration]v1.Verdict{time.Minute: v1.Safe, 3 * time.Minute: v1.Unknown} {
		client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", report.EvaluatedAt.Add(age).UTC().Format(http.TimeFormat))
			if err := json.NewEncoder(w).Encode(report); err != nil {
				t.Error(err)
			}
		})
		got, err := client.Report(t.Context())
		if err != nil || got.Verdict != want || got.Upgradeable() != (want == v1.Safe) {
			t.Errorf("after %s: %+v, %v; want %s", age, got, err, want)
		}
	}
}

func TestTheClientTakesOnlyAnAnswerToItsQuestion(t *testing.T) {
	const answer = `{"apiVersion": "holdpoint.io/v1", "verdict": "safe", "node": "a&b", "newField": 1}`
	for name, tt := range map[string]struct {
		code                  int
		body                  string
		answered, unavailable bool
	}{
		"an answer":          {code: http.StatusOK, body: answer, answered: true},
		"for the cluster":    {code: http.StatusOK, body: `{"apiVersion": "holdpoint.io/v1", "verdict": "safe"}`},
		"without a verdict":  {code: http.StatusOK, body: `{"apiVersion": "holdpoint.io/v1", "node": "a&b"}`},
		"a login page":       {code: http.StatusOK, body: "<html>"},
		"no such node":       {code: http.StatusNotFound, body: answer},
		"not ready":          {code: http.StatusServiceUnavailable, unavailable: true},
		"a proxy's throttle": {code: http.StatusTooManyRequests, unavailable: true},
	} {
		t.Run(name, func(t *testing.T) {
			client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.String() != "/prefix/api/v1/report?node=a%26b" {
					t.Errorf("asked for %s", r.URL)
				}
				w.WriteHeader(tt.code)
				fmt.Fprint(w, tt.body)
			})
			_, err := client.NodeReport(t.Context(), "a&b")
			if (err == nil) != tt.answered || errors.Is(err, v1.ErrUnavailable) != tt.unavailable {
				t.Errorf("the error is %v", err)
			}
			refusal, refused := errors.AsType[*v1.StatusError](err)
			if tt.code != http.StatusOK && (!refused || refusal.Code != tt.code) {
				t.Errorf("%v does not carry status %d", err, tt.code)
			}
			if _, err := client.NodeReport(t.Context(), ""); err == nil {
				t.Error("a node without a name was answered for")
			}
		})
	}
}
