// Package server is Holdpoint's HTTP interface.
package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/page"
)

const reportPath = "/api/v1/report"

// Options configures the routes.
type Options struct {
	// Latest returns the latest Report, or why there is none yet.
	Latest func() (*finding.Report, error)
	// CatchUp, if set, waits until Latest reflects every change seen so far.
	CatchUp     func(context.Context) error
	Metrics     http.Handler
	MetricsPath string
	// Guard, if set, wraps every route but the probes.
	Guard func(http.Handler) http.Handler
	// WebConfigFile is the exporter toolkit's, which may ask callers for a password.
	WebConfigFile string
	// Public shows everything to callers that nothing has authenticated.
	Public bool
}

// Handler returns the routes. None of them evaluates or makes a request.
func Handler(o Options) http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET "+o.MetricsPath, o.Metrics)
	routes.HandleFunc("GET "+reportPath, o.withReport(o.serveReport()))
	routes.HandleFunc("GET "+planPath, o.servePlan())
	routes.HandleFunc("GET /gate", o.withReport(serveGate))
	runbooks := page.Runbooks()
	routes.Handle("GET /runbooks", runbooks)
	routes.Handle("GET /runbooks/", runbooks)
	routes.Handle("GET /{$}", o.servePage())

	var guarded http.Handler = routes
	if o.Guard != nil {
		guarded = o.Guard(routes)
	}
	all := http.NewServeMux()
	all.Handle("/", guarded)
	all.HandleFunc("GET /-/healthy", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, "healthy") })
	all.HandleFunc("GET /-/ready", func(w http.ResponseWriter, _ *http.Request) {
		if _, err := o.Latest(); err != nil {
			reply(w, http.StatusServiceUnavailable, "not ready: no evaluation yet")
			return
		}
		reply(w, http.StatusOK, "ready")
	})
	return all
}

func (o Options) servePage() http.HandlerFunc {
	show := func(shown func(*finding.Report) *finding.Report) http.Handler {
		return page.Status(func() *finding.Report {
			report, err := o.Latest()
			if err != nil {
				return nil
			}
			return shown(report)
		})
	}
	whole := show(func(report *finding.Report) *finding.Report { return report })
	redacted := show(finding.OncePerReport((*finding.Report).Redact))
	return func(w http.ResponseWriter, r *http.Request) {
		if o.isStranger(r) {
			redacted.ServeHTTP(w, r)
		} else {
			whole.ServeHTTP(w, r)
		}
	}
}

// withReport passes on the latest Report, for one node if the query names one.
func (o Options) withReport(serve func(http.ResponseWriter, *v1.Report)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		node, err := nodeInQuery(r.URL.RawQuery, o.isNode)
		if err != nil {
			reply(w, http.StatusBadRequest, err.Error())
			return
		}
		report, err := o.latestFor(r.Context(), node)
		if err != nil {
			reply(w, http.StatusServiceUnavailable, o.whyNotReady(r, err))
			return
		}
		if node != "" {
			if report, err = report.ForNode(node); err != nil {
				reply(w, http.StatusNotFound, err.Error())
				return
			}
		}
		if o.isStranger(r) {
			report = report.Redact()
		}
		serve(w, report.AsOf(time.Now()))
	}
}

// nodeInQuery returns the node that a query asks about, or "". It passes over a
// parameter such as a cache's timestamp, but refuses whatever looks like a
// mistyped question about a node: the cluster's answer is often more lenient.
func nodeInQuery(rawQuery string, isNode func(string) bool) (string, error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return "", fmt.Errorf("the query is malformed (%w); write ?node=NAME", err)
	}
	for name, values := range query {
		namesOneNode := name == "node" && len(values) == 1 && values[0] != ""
		isAboutNodes := strings.Contains(strings.ToLower(name), "node") || isNode(name) || slices.ContainsFunc(values, isNode)
		if isAboutNodes && !namesOneNode {
			return "", errors.New("the query is no clear question about one node; write ?node=NAME")
		}
	}
	return query.Get("node"), nil
}

func (o Options) isNode(name string) bool {
	report, err := o.Latest()
	return err == nil && slices.Contains(report.KnownNodes, name)
}

// latestFor makes a question about a node wait for pending changes. It often
// comes straight after the previous drain, which the Report must not predate.
func (o Options) latestFor(ctx context.Context, node string) (*finding.Report, error) {
	if o.CatchUp != nil && node != "" {
		ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		if err := o.CatchUp(ctx); err != nil {
			return nil, err
		}
	}
	return o.Latest()
}

func serveGate(w http.ResponseWriter, report *v1.Report) {
	code := http.StatusServiceUnavailable
	if report.Upgradeable() {
		code = http.StatusOK
	}
	if gate := report.Gate; gate != nil {
		reply(w, code, fmt.Sprintf("Upgradeable=%s (%s): %s", gate.Upgradeable, gate.Reason, gate.Message))
		return
	}
	reply(w, code, fmt.Sprintf("%s: %s", report.Verdict, report.Summary))
}

func reply(w http.ResponseWriter, code int, line string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(code)
	fmt.Fprintln(w, finding.Printable(line))
}

// FreePath reports whether metrics can be served at a path without hiding a route.
func FreePath(metricsPath string) bool {
	taken := []string{"/", "/gate", reportPath, planPath, "/runbooks", "/-/healthy", "/-/ready"}
	return path.IsAbs(metricsPath) && path.Clean(metricsPath) == metricsPath &&
		!strings.ContainsAny(metricsPath, "{}%? \t") && !slices.Contains(taken, metricsPath)
}
