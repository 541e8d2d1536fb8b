package page

import (
	"context"
	"net/http"
	"net/url"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/render"
)

// Status serves the status page for the latest Report, which is nil before the
// first evaluation. The query filters the findings, or asks for a part alone with
// view=nodes, view=plan or view=workloads.
func Status(latest func() *finding.Report) http.Handler {
	status := newDocument("status.html")
	answers := &nodeAnswers{}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		view := newStatusView(r.Context(), latest(), answers, r.URL.Query(), time.Now())
		if r.URL.Query().Get("format") != "markdown" || view.Timeline == nil || view.Timeline.plan == nil {
			status.serve(w, r, http.StatusOK, view)
			return
		}
		// A browser shows plain text, and saves Markdown unseen.
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		_ = render.PlanMarkdown(w, view.Timeline.plan) // An error means that the client has gone.
	})
}

type statusView struct {
	*finding.Report
	Banner banner
	Tab    string
	// Those of the parts that were not asked for are nil.
	Nodes    *nodesView
	Timeline *planView
	Bases    *workloadsView
	Listing  *listing
	// PlanFrom is where the script fetches the plan, which can take seconds.
	PlanFrom string
}

func newStatusView(ctx context.Context, report *finding.Report, answers *nodeAnswers, query url.Values, now time.Time) statusView {
	if report == nil {
		return statusView{Banner: banner{Headline: "No verdict yet", Tone: toneWaiting}, Tab: "Status"}
	}
	view := statusView{Report: report, Banner: newBanner(report, now), Tab: "Status"}
	switch part := query.Get("view"); {
	case report.Redacted:
		view.Listing = newListing(report, query)
	case part == "nodes":
		view.Tab, view.Nodes = "Nodes", newNodesView(report, answers, query, now)
	case part == "plan":
		view.Tab, view.Timeline = "Plan", newPlanView(ctx, report, query, now)
	case part == "workloads":
		view.Tab, view.Bases = "Workloads", newWorkloadsView(report, query)
	default:
		view.Nodes, view.Listing = nodesOnStatusPage(report, answers, query.Get("node"), now), newListing(report, query)
		view.PlanFrom = address(planQuery(query), "")
	}
	return view
}

// A tone is the class that gives a thing its colour and icon: a verdict, or one of these.
const (
	toneAdvice  = "advice"
	toneWaiting = "waiting"
)

func toneOf(f *v1.Finding) string {
	if verdict := f.Verdict(); verdict != v1.Safe {
		return string(verdict)
	}
	return toneAdvice
}
