package alert

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

func newNotifier(options Options) (*Notifier, error) {
	return NewNotifier(options, prometheus.NewRegistry(), slog.New(slog.DiscardHandler))
}

// network stands in for Alertmanagers that misbehave as their host names say.
// test/e2e has the real one.
type network struct {
	recovered atomic.Bool
	mu        sync.Mutex
	posts     map[string][][]Alert
}

func (n *network) RoundTrip(r *http.Request) (*http.Response, error) {
	response := httptest.NewRecorder()
	switch host := r.URL.Host; {
	case host == "frozen":
		<-r.Context().Done()
		return nil, r.Context().Err()
	case host == "down" && !n.recovered.Load():
		response.WriteHeader(http.StatusServiceUnavailable)
	default:
		var alerts []Alert
		if err := json.NewDecoder(r.Body).Decode(&alerts); err != nil {
			return nil, err
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		n.posts[host] = append(n.posts[host], alerts)
	}
	return response.Result(), nil
}

// after lets the bubble's time pass, and returns what each host got meanwhile.
func (n *network) after(d time.Duration) map[string][][]Alert {
	time.Sleep(d)
	synctest.Wait()
	n.mu.Lock()
	defer n.mu.Unlock()
	posts := n.posts
	n.posts = map[string][][]Alert{}
	return posts
}

func TestNotifierKeepsTheClientContract(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		notifier, err := newNotifier(Options{URLs: []string{"http://frozen", "http://down", "http://well", "http://well"}, Resend: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		net := &network{posts: map[string][][]Alert{}}
		for _, s := range notifier.senders {
			s.client = &http.Client{Transport: net}
		}
		var report atomic.Pointer[finding.Report]
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go notifier.Run(ctx, report.Load)

		if posts := net.after(time.Minute); len(posts) > 0 {
			t.Fatalf("sent before the first evaluation: %v", posts)
		}
		report.Store(reportOf(blocker("db")))
		first := net.after(time.Second)["well"]
		if len(first) != 1 || len(first[0]) != 1 || !first[0][0].EndsAt.After(time.Now()) {
			t.Fatalf("beside a frozen and a failing instance, the well one got %v; want one firing alert at once", first)
		}
		net.recovered.Store(true)
		if posts := net.after(retryAfter); len(posts["down"]) != 1 || len(posts["well"]) != 0 {
			t.Fatalf("got %v; want a retry, to the instance that failed alone", posts)
		}
		again := net.after(3 * time.Minute)["well"]
		if len(again) != 3 || !again[2][0].StartsAt.Equal(first[0][0].StartsAt) || !again[2][0].EndsAt.After(first[0][0].EndsAt) {
			t.Fatalf("got %v; want the alert each minute, with the same start and a later end", again)
		}
		report.Store(reportOf())
		if resolved := net.after(time.Second)["well"]; len(resolved) != 1 || resolved[0][0].EndsAt.After(time.Now()) {
			t.Fatalf("got %v; want the alert resolved at once", resolved)
		}
		if later := net.after(10 * time.Minute)["well"]; len(later[0]) != 1 || len(later[len(later)-1]) != 0 {
			t.Fatalf("got %v; want the resolution repeated, and at last forgotten", later)
		}

		var many []v1.Finding
		for i := range 2*batchSize + 1 {
			many = append(many, blocker(fmt.Sprint("db-", i)))
		}
		report.Store(reportOf(many...))
		if batches := net.after(time.Second)["well"]; len(batches) != 3 || len(batches[0])+len(batches[1])+len(batches[2]) != len(many) {
			t.Fatalf("got %d batches; want all the alerts in 3", len(batches))
		}
		stop()
		if posts := net.after(time.Hour); len(posts) > 0 {
			t.Errorf("stopping sent %v", posts)
		}
	})
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestTLSCredentialsAndRedirects(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch {
		case r.URL.Path == "/login":
		case r.URL.Path != "/prefix/api/v2/alerts" || r.Header.Get("Authorization") != "Bearer sesame":
			http.Redirect(w, r, "/login", http.StatusFound)
		case string(body) != "[]":
			http.Error(w, "not a list", http.StatusBadRequest)
		}
	}))
	defer server.Close()
	dir := writeFiles(t, map[string]string{
		"ca.pem":         string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		"token":          "sesame\n",
		"complete.yaml":  "tls_config: {ca_file: ca.pem}\nauthorization: {credentials_file: token}\n",
		"anonymous.yaml": "tls_config: {ca_file: ca.pem}\n",
	})
	for file, want := range map[string]string{"complete.yaml": "<nil>", "anonymous.yaml": "302 Found"} {
		notifier, err := newNotifier(Options{URLs: []string{server.URL + "/prefix/"}, HTTPConfigFile: filepath.Join(dir, file), Resend: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		s := notifier.senders[0]
		err = s.send(t.Context(), nil)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: err = %v, want %s", file, err, want)
		}
		if successes, failures := testutil.ToFloat64(s.successes), testutil.ToFloat64(s.failures); successes+failures != 1 || (failures == 1) != (err != nil) {
			t.Errorf("%s: counted %v successes and %v failures", file, successes, failures)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	dir := writeFiles(t, map[string]string{"typo.yaml": "tls: {}\n"})
	for want, change := range map[string]func(*Options){
		"must look like":      func(o *Options) { o.URLs = []string{"alertmanager:9093"} },
		"has credentials":     func(o *Options) { o.URLs = []string{"http://me:sesame@alertmanager"} },
		"must be between":     func(o *Options) { o.Resend = time.Hour },
		"is not a label":      func(o *Options) { o.Labels = map[string]string{"my-cluster": "east"} },
		"no such file":        func(o *Options) { o.HTTPConfigFile = filepath.Join(dir, "missing.yaml") },
		"field tls not found": func(o *Options) { o.HTTPConfigFile = filepath.Join(dir, "typo.yaml") },
	} {
		options := Options{URLs: []string{"http://alertmanager"}, Resend: time.Minute}
		change(&options)
		if _, err := newNotifier(options); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("err = %v; want %q, and no password", err, want)
		}
	}
}
