package page

import (
	"net/http"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/finding"
)

const (
	// openCards is how many workloads start unfolded.
	openCards = 6
	// listedPerNode is how many causes are named for a node that would hang.
	listedPerNode = 3
)

// Status serves the status page for the latest Report, which is nil before the
// first evaluation.
func Status(latest func() *finding.Report) http.Handler {
	status := newDocument("status.html")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status.serve(w, r, http.StatusOK, newStatusView(latest(), time.Now()))
	})
}

type statusView struct {
	*finding.Report
	Headline string
	// Tone is the verdict, or "waiting" when there is none to rely on.
	Tone string
	// Outdated is the age of a Report that should have been replaced by now.
	Outdated string
	// Caveats are the checks that saw less than they wanted.
	Caveats []finding.CheckStatus
	// Shown counts the findings that no other explains.
	Shown    int
	Tallies  []tally
	Sections []section
	Drains   drains
}

func newStatusView(report *finding.Report, now time.Time) statusView {
	if report == nil {
		return statusView{Headline: "No verdict yet", Tone: "waiting"}
	}
	shown := report.Unexplained()
	view := statusView{
		Report:   report,
		Headline: headline(report.Verdict),
		Tone:     string(report.Verdict),
		Tallies:  tallies(shown),
		Shown:    len(shown),
		Sections: sections(report),
		Drains:   forecast(report),
	}
	if report.Outdated(now) {
		view.Headline, view.Tone, view.Outdated = "The verdict is out of date", "waiting", age(report.EvaluatedAt, now)
	}
	for _, check := range report.Checks {
		if check.Status == finding.Partial || check.Status == finding.Failed {
			view.Caveats = append(view.Caveats, check)
		}
	}
	return view
}

func headline(verdict finding.Verdict) string {
	switch verdict {
	case finding.Blocked:
		return "Do not upgrade"
	case finding.Settling:
		return "Wait before upgrading"
	case finding.Safe:
		return "Safe to upgrade"
	default:
		return "Not known to be safe"
	}
}

// tally counts the findings of one reason. Its tone is that of the worst.
type tally struct {
	Reason finding.Reason
	Tone   string
	Count  int
}

// tallies gives an overview of more findings than can be seen at once.
func tallies(findings []*finding.Finding) []tally {
	if len(findings) <= openCards {
		return nil
	}
	var all []tally
	for _, f := range findings {
		at := slices.IndexFunc(all, func(t tally) bool { return t.Reason == f.Reason })
		if at < 0 {
			at, all = len(all), append(all, tally{Reason: f.Reason, Tone: toneOf(f)})
		}
		all[at].Count++
	}
	return all
}

// section holds the workloads whose worst finding calls for one verdict.
type section struct {
	Tone, Title string
	Cards       []*card
}

// card is one workload with all its findings, the worst first.
type card struct {
	Workload finding.Workload
	Findings []findingView
	Picture  picture
	Open     bool
}

type findingView struct {
	*finding.Finding
	Now  time.Time
	Tone string
	// Explains are the findings that only follow from this one.
	Explains []*finding.Finding
	// SameRemedyAs names an earlier finding on the card, if one has this remedy.
	SameRemedyAs finding.Reason
}

func sections(report *finding.Report) []section {
	all := []section{
		{Tone: string(finding.Blocked), Title: "Blocking"},
		{Tone: string(finding.Unknown), Title: "Not judged"},
		{Tone: string(finding.Settling), Title: "Settling"},
		{Tone: "advice", Title: "Not blocking"},
	}
	cards := map[finding.Workload]*card{}
	explained := report.Explained()
	for _, f := range report.Unexplained() {
		view := findingView{Finding: f, Now: report.EvaluatedAt, Tone: toneOf(f), Explains: explained[f.Key]}
		c, seen := cards[f.Workload]
		if !seen { // The findings are sorted, so this is the workload's worst.
			c = &card{Workload: f.Workload, Picture: draw(report.Layouts[f.Workload]), Open: len(cards) < openCards}
			cards[f.Workload] = c
			s := &all[slices.IndexFunc(all, func(s section) bool { return s.Tone == view.Tone })]
			s.Cards = append(s.Cards, c)
		}
		if at := slices.IndexFunc(c.Findings, func(v findingView) bool { return v.Remedy == f.Remedy }); at >= 0 {
			view.SameRemedyAs = c.Findings[at].Reason
		}
		c.Findings = append(c.Findings, view)
	}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.Cards) == 0 })
}

func toneOf(f *finding.Finding) string {
	if verdict := f.Verdict(); verdict != finding.Safe {
		return string(verdict)
	}
	return "advice"
}

// drains is the forecast for the nodes.
type drains struct {
	// Status is the drain check's: no node listed means little unless it is ok.
	Status finding.Status
	Nodes  []hangingNode
}

type hangingNode struct {
	Name      string
	Workloads some[finding.Workload]
}

func forecast(report *finding.Report) drains {
	causes := map[string][]finding.Workload{}
	for i := range report.Findings {
		if f := &report.Findings[i]; f.Reason == finding.DrainBlocked && f.Severity == finding.Blocker {
			for _, node := range f.Nodes {
				causes[node] = append(causes[node], f.Workload)
			}
		}
	}
	result := drains{Status: finding.Disabled}
	for _, name := range report.HangingNodes() {
		result.Nodes = append(result.Nodes, hangingNode{Name: name, Workloads: first(listedPerNode, causes[name])})
	}
	for _, check := range report.Checks {
		if check.Name == finding.CheckDrain {
			result.Status = check.Status
		}
	}
	return result
}
