package page

import (
	"net/http"
	"net/url"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// Status serves the status page for the latest Report, which is nil before the
// first evaluation. The query filters the findings, or asks for the nodes or
// the plan alone with view=nodes or view=plan.
func Status(latest func() *finding.Report) http.Handler {
	status := newDocument("status.html")
	answers := &nodeAnswers{}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status.serve(w, r, http.StatusOK, newStatusView(latest(), answers, r.URL.Query(), time.Now()))
	})
}

type statusView struct {
	*finding.Report
	Banner banner
	// Those of the parts that were not asked for are nil.
	Nodes    *nodesView
	Timeline *planView
	Listing  *listing
}

func newStatusView(report *finding.Report, answers *nodeAnswers, query url.Values, now time.Time) statusView {
	if report == nil {
		return statusView{Banner: banner{Headline: "No verdict yet", Tone: toneWaiting}}
	}
	view := statusView{Report: report, Banner: newBanner(report, now)}
	switch part := query.Get("view"); {
	case report.Redacted:
		view.Listing = newListing(report, query)
	case part == "nodes":
		view.Nodes = newNodesView(report, answers, query, now)
	case part == "plan":
		view.Timeline = newPlanView(report, query, now)
	default:
		view.Nodes = nodesOnStatusPage(report, answers, query.Get("node"), now)
		view.Listing = newListing(report, query)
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
