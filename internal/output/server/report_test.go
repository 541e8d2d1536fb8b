package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/server"
)

// slowReader passes on the body that it is given, and then waits to be released.
type slowReader struct {
	*httptest.ResponseRecorder
	bodies  chan<- []byte
	release <-chan struct{}
}

func (r slowReader) Write(body []byte) (int, error) {
	r.bodies <- body
	<-r.release
	return len(body), nil
}

// slowReaders are requests that stay open until finish is called.
type slowReaders struct {
	handler http.Handler
	release chan struct{}
	running sync.WaitGroup
}

func newSlowReaders(latest func() *finding.Report) *slowReaders {
	return &slowReaders{release: make(chan struct{}), handler: server.Handler(server.Options{
		Latest: func() (*finding.Report, error) { return latest(), nil }, Metrics: http.NotFoundHandler(), MetricsPath: "/metrics",
	})}
}

// start returns the buffer that the new request holds.
func (r *slowReaders) start(tb testing.TB, target string) []byte {
	bodies := make(chan []byte, 1)
	request := localRequest(tb, target)
	r.running.Go(func() { r.handler.ServeHTTP(slowReader{httptest.NewRecorder(), bodies, r.release}, request) })
	return <-bodies
}

func (r *slowReaders) finish() {
	close(r.release)
	r.running.Wait()
}

func TestReadersOfOneReportShareItsBuffer(t *testing.T) {
	report := safeReport(v1.TimeFromClock, time.Now())
	readers := newSlowReaders(func() *finding.Report { return report })
	defer readers.finish()

	first := readers.start(t, "/api/v1/report")
	if forNode := readers.start(t, "/api/v1/report?node=a"); string(forNode) == string(first) {
		t.Errorf("the answer about a node is the cluster's: %s", forNode)
	}
	if second := readers.start(t, "/api/v1/report"); &second[0] != &first[0] {
		t.Error("the Report was encoded twice")
	}
	report = safeReport(v1.TimeFromClock, time.Now())
	report.Summary = "the next one"
	if next := readers.start(t, "/api/v1/report"); !strings.Contains(string(next), report.Summary) {
		t.Errorf("the next Report is served as %s", next)
	}
}

// BenchmarkSlowReaders measures the heap that 40 unfinished requests hold.
func BenchmarkSlowReaders(b *testing.B) {
	report := safeReport(v1.TimeFromRecord, time.Now())
	for i := range 3000 {
		report.Findings = append(report.Findings, v1.Finding{
			Key:     v1.Key{Check: finding.CheckSpread, Reason: finding.SingleZone, Workload: v1.Workload{Name: fmt.Sprint("db", i)}},
			Message: strings.Repeat("m", 200), Evidence: []string{strings.Repeat("e", 1000)},
		})
	}
	var before, during runtime.MemStats
	var size int
	for b.Loop() {
		readers := newSlowReaders(func() *finding.Report { return report })
		runtime.GC()
		runtime.GC() // The second collection empties encoding/json's pool of buffers.
		runtime.ReadMemStats(&before)
		for range 40 {
			size = len(readers.start(b, "/api/v1/report"))
		}
		runtime.GC()
		runtime.ReadMemStats(&during)
		readers.finish()
	}
	b.ReportMetric(float64(size)/(1<<20), "report-MiB")
	b.ReportMetric((float64(during.HeapAlloc)-float64(before.HeapAlloc))/(1<<20), "held-MiB")
}
