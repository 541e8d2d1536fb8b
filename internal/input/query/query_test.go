package query_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/query"
)

// These tests play what a healthy Prometheus does not do on demand. The end-to-end tests have the real one.

func askerOf(t *testing.T, options query.Options, handler http.HandlerFunc) *query.Asker {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	options.URL, options.Interval = server.URL, time.Hour
	if options.Timeout == 0 {
		options.Timeout = time.Minute
	}
	asker, err := query.NewAsker(options)
	if err != nil {
		t.Fatal(err)
	}
	return asker
}

func workloadsAsking(queries ...string) []*cluster.Workload {
	var workloads []*cluster.Workload
	for _, promQL := range queries {
		workloads = append(workloads, &cluster.Workload{Queries: []cluster.Query{{PromQL: promQL}}})
	}
	return workloads
}

func vector(more string, values ...string) string {
	var samples []string
	for i, value := range values {
		samples = append(samples, fmt.Sprintf(`{"metric":{"pod":"db-%d"},"value":[1,%q]}`, i, value))
	}
	return `{"status":"success",` + more + `"data":{"resultType":"vector","result":[` + strings.Join(samples, ",") + `]}}`
}

func TestOnlyAWholeAnswerAtOrBelowZeroIsWell(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		body      string
		aboveZero int
		doubt     string
	}{
		"zero and below":           {body: vector("", "0", "-3")},
		"a remark":                 {body: vector(`"infos":["might not be a counter"],`, "0")},
		"one series of several":    {body: vector("", "0", "0.5", "0"), aboveZero: 1},
		"many series":              {body: vector("", strings.Fields(strings.Repeat("+Inf ", 50))...), aboveZero: 6},
		"not a number":             {body: vector("", "0", "NaN"), doubt: "not a number"},
		"a part of the data":       {body: vector(`"warnings":["a store is down"],`, "0"), doubt: "a store is down"},
		"a part that is bad":       {body: vector(`"warnings":["a store is down"],`, "1"), aboveZero: 1, doubt: "a store is down"},
		"too much":                 {body: vector("", strings.Fields(strings.Repeat("0 ", 40_000))...), doubt: "over 1 MiB"},
		"a proxy's page":           {body: "<html>Sign in</html>", doubt: "did not run the query"},
		"a sample that is null":    {body: `{"status":"success","data":{"resultType":"vector","result":[null]}}`, doubt: "value"},
		"a sample without a value": {body: `{"status":"success","data":{"resultType":"vector","result":[{"metric":{}}]}}`, doubt: "value"},
		"a scalar that is null":    {body: `{"status":"success","data":{"resultType":"scalar","result":null}}`, doubt: "value"},
		"a success without result": {body: `{"status":"success"}`, doubt: "instant vector"},
	} {
		asker := askerOf(t, query.Options{}, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, c.body) })
		got := asker.Once(t.Context(), workloadsAsking("lag"))["lag"]
		if len(got.AboveZero) != c.aboveZero || !strings.Contains(got.Doubt, c.doubt) || (got.Doubt == "") != (c.doubt == "") {
			t.Errorf("%s gives %+v, want %d lines and the doubt %q", name, got, c.aboveZero, c.doubt)
		}
	}
}

func TestASilentPrometheusGetsFewRequestsAndOneDeadline(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	asker := askerOf(t, query.Options{Timeout: time.Second}, func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	queries := strings.Split("abcdefghijklmnopqrst", "")
	answers := asker.Once(t.Context(), workloadsAsking(queries...))
	for _, promQL := range queries {
		if doubt := answers[promQL].Doubt; !strings.Contains(doubt, "--prometheus.timeout") {
			t.Errorf("%s has the doubt %q", promQL, doubt)
		}
	}
	if got := requests.Load(); got > 4 {
		t.Errorf("%d requests were in flight", got)
	}
}

func TestANewQueryIsAskedOnceAndAtOnceWithTheCredentials(t *testing.T) {
	t.Parallel()
	credentials := filepath.Join(t.TempDir(), "http.yaml")
	if err := os.WriteFile(credentials, []byte("authorization: {credentials: sesame}"), 0o600); err != nil {
		t.Fatal(err)
	}
	var requests atomic.Int32
	asker := askerOf(t, query.Options{HTTPConfigFile: credentials}, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.Header.Get("Authorization") == "Bearer sesame" {
			_, _ = io.WriteString(w, vector("", r.FormValue("query")))
		}
	})
	var workloads atomic.Pointer[[]*cluster.Workload]
	workloads.Store(new(workloadsAsking("0", "0")))
	changed := make(chan struct{}, 1)
	go asker.Run(t.Context(), func() []*cluster.Workload { return *workloads.Load() }, func() { changed <- struct{}{} })
	<-changed
	workloads.Store(new(workloadsAsking("0", "2")))
	<-changed
	want := cluster.Answers{"0": {}, "2": {AboveZero: []string{`{pod="db-0"} is 2`}}}
	if diff := cmp.Diff(want, asker.Answers()); diff != "" || requests.Load() != 2 {
		t.Errorf("after %d requests (-want +got):\n%s", requests.Load(), diff)
	}
}

func TestBadOptionsNameTheirFlag(t *testing.T) {
	t.Parallel()
	const second, address = time.Second, "http://127.0.0.1:9090"
	for want, options := range map[string]query.Options{
		"--prometheus.url":              {URL: "127.0.0.1:9090", Interval: second, Timeout: second},
		"--prometheus.interval":         {URL: address, Timeout: second},
		"--prometheus.http-config-file": {URL: address, Interval: second, Timeout: second, HTTPConfigFile: filepath.Join(t.TempDir(), "absent")},
	} {
		if _, err := query.NewAsker(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %s", options, err, want)
		}
	}
}
