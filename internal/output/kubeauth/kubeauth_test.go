package kubeauth

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// world is a clock and an API server that knows three tokens: "scraper" may get
// metrics, "auditor" reports, and "reader" both.
type world struct {
	t       *testing.T
	now     time.Time
	down    bool
	revoked bool
	reviews int
	log     strings.Builder
	handler http.Handler
}

func newWorld(t *testing.T) *world { return newWorldWithMetricsAt(t, "/metrics") }

func newWorldWithMetricsAt(t *testing.T, metricsPath string) *world {
	w := &world{t: t, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	client := kubernetes.NewForConfigOrDie(&rest.Config{
		Host: "http://127.0.0.1", Transport: w, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: "application/json"},
	})
	guard := newGuard(client, metricsPath, slog.New(slog.NewTextHandler(&w.log, nil)), w)
	w.handler = guard.Wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "findings") }))
	return w
}

func (w *world) Now() time.Time { return w.now }

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	if w.down {
		return nil, errors.New("no route")
	}
	var reply any
	var err error
	if strings.HasSuffix(r.URL.Path, "/tokenreviews") {
		w.reviews++
		var review authenticationv1.TokenReview
		err = json.NewDecoder(r.Body).Decode(&review)
		review.Status.Authenticated = !w.revoked && slices.Contains([]string{"reader", "scraper", "auditor"}, review.Spec.Token)
		review.Status.User = authenticationv1.UserInfo{
			Groups: []string{review.Spec.Token + "s"}, Extra: map[string]authenticationv1.ExtraValue{"scopes": {"full"}},
		}
		reply = review
	} else {
		var review authorizationv1.SubjectAccessReview
		err = json.NewDecoder(r.Body).Decode(&review)
		spec := review.Spec
		lacking := "scrapers"
		if spec.NonResourceAttributes != nil {
			lacking = "auditors"
		}
		review.Status.Allowed = len(spec.Extra["scopes"]) > 0 && !slices.Contains(spec.Groups, lacking)
		reply = review
	}
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(reply)
	return &http.Response{StatusCode: http.StatusCreated, Body: io.NopCloser(bytes.NewReader(body))}, err
}

func (w *world) expect(want int, authorization, path string) {
	w.t.Helper()
	request := httptest.NewRequestWithContext(w.t.Context(), http.MethodGet, path, nil)
	request.Header.Set("Authorization", authorization)
	response := httptest.NewRecorder()
	w.handler.ServeHTTP(response, request)
	served := strings.Contains(response.Body.String(), "findings")
	if response.Code != want || served != (want == http.StatusOK) {
		w.t.Errorf("%q on %s: %d %s, want %d", authorization, path, response.Code, response.Body, want)
	}
}

func TestRights(t *testing.T) {
	w := newWorld(t)
	for _, authorization := range []string{"", "Bearer", "Bearer  ", "Basic reader", "reader", "Bearer other"} {
		w.expect(http.StatusUnauthorized, authorization, "/metrics")
	}
	w.expect(http.StatusOK, "Bearer scraper", "/metrics")
	for _, path := range []string{"/", "/gate", "/api/v1/report", "/metrics/../gate"} {
		w.expect(http.StatusForbidden, "Bearer scraper", path)
		w.expect(http.StatusOK, "bearer reader", path)
	}
}

func TestTheRightToMetricsFollowsTheirPath(t *testing.T) {
	w := newWorldWithMetricsAt(t, "/telemetry")
	w.expect(http.StatusOK, "Bearer scraper", "/telemetry")
	w.expect(http.StatusOK, "Bearer auditor", "/telemetry")
	w.expect(http.StatusUnauthorized, "Bearer other", "/telemetry")
	w.expect(http.StatusForbidden, "Bearer scraper", "/metrics")
	w.expect(http.StatusForbidden, "Bearer scraper", "/gate")
	newWorld(t).expect(http.StatusForbidden, "Bearer auditor", "/metrics")
}

func TestAnswersAreCachedBriefly(t *testing.T) {
	w := newWorld(t)
	for range 3 {
		w.expect(http.StatusOK, "Bearer reader", "/gate")
		w.expect(http.StatusUnauthorized, "Bearer other", "/gate")
	}
	if w.reviews != 2 {
		t.Errorf("%d reviews of two tokens", w.reviews)
	}

	w.revoked, w.now = true, w.now.Add(admittedFor)
	w.expect(http.StatusUnauthorized, "Bearer reader", "/gate")
	w.revoked, w.now = false, w.now.Add(refusedFor+time.Second)
	w.expect(http.StatusOK, "Bearer reader", "/gate")
}

func TestOutageAdmitsOnlyKnownCallersForAWhile(t *testing.T) {
	w := newWorld(t)
	w.expect(http.StatusOK, "Bearer reader", "/gate")
	w.down, w.now = true, w.now.Add(outageGrace-time.Second)
	w.expect(http.StatusOK, "Bearer reader", "/gate")
	w.expect(http.StatusServiceUnavailable, "Bearer scraper", "/metrics")
	w.now = w.now.Add(2 * time.Second)
	w.expect(http.StatusServiceUnavailable, "Bearer reader", "/gate")
	if log := w.log.String(); !strings.Contains(log, "create tokenreviews") || strings.Contains(log, "reader") {
		t.Errorf("the log must name the request and never the token:\n%s", log)
	}
}

func TestOutageDoesNotReadmitARevokedToken(t *testing.T) {
	w := newWorld(t)
	w.expect(http.StatusOK, "Bearer reader", "/gate")
	w.revoked, w.now = true, w.now.Add(admittedFor)
	w.expect(http.StatusUnauthorized, "Bearer reader", "/gate")
	w.down, w.now = true, w.now.Add(2*refusedFor)
	w.expect(http.StatusServiceUnavailable, "Bearer reader", "/gate")
}

func TestUnknownTokensCannotCrowdOutKnownOnes(t *testing.T) {
	w := newWorld(t)
	w.expect(http.StatusOK, "Bearer reader", "/gate")
	w.now = w.now.Add(admittedFor)
	for i := range strangersBurst {
		w.expect(http.StatusUnauthorized, fmt.Sprint("Bearer junk", i), "/gate")
	}
	w.expect(http.StatusTooManyRequests, "Bearer more", "/gate")
	w.expect(http.StatusOK, "Bearer reader", "/gate")
}
