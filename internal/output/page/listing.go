package page

import (
	"net/url"
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

const (
	cardsPerPage = 50
	// openCards is how many workloads start unfolded.
	openCards = 6
)

// listing is one page of the findings that match a filter. Its counts are of
// all that match.
type listing struct {
	Filter   filter
	Menus    []menu
	Matches  int
	Tallies  []tally
	Sections []section
	Pager    pager
}

// tally counts the findings of one reason. Its tone is that of the worst.
type tally struct {
	Reason v1.Reason
	Tone   string
	Count  int
	Link   string
}

// section holds the workloads whose worst finding calls for one verdict.
type section struct {
	Tone, Title string
	// Count includes the workloads on other pages.
	Count int
	Cards []*card
}

// card is one workload with its findings, the worst first.
type card struct {
	Workload v1.Workload
	// Tone is that of the workload's worst finding, which the filter may leave out.
	Tone string
	// Basis is nil for a workload that keeps no data.
	Basis    *v1.WorkloadBasis
	Findings []findingView
	Picture  picture
	Open     bool
}

type findingView struct {
	*v1.Finding
	Now  time.Time
	Tone string
	// Explains are the findings that only follow from this one.
	Explains []*v1.Finding
	// SameRemedyAs names an earlier finding on the card, if one has this remedy.
	SameRemedyAs v1.Reason
}

func newListing(report *finding.Report, query url.Values) *listing {
	chosen := parseFilter(query)
	findings := matching(report, chosen)
	all := cards(report, findings)

	pageQuery := chosen.query()
	pageQuery.Set("page", query.Get("page"))
	onPage, pager := paginate(all, cardsPerPage, pageQuery, "findings")
	for i, c := range onPage {
		c.Picture, c.Open = draw(report.Layouts[c.Workload]), i < openCards
		if at := slices.IndexFunc(report.Workloads, func(w v1.WorkloadBasis) bool { return w.Workload == c.Workload }); at >= 0 {
			c.Basis = &report.Workloads[at]
		}
	}
	return &listing{
		Filter: chosen, Menus: menus(report, chosen), Matches: len(findings),
		Tallies: tallies(findings, chosen), Sections: sections(all, onPage), Pager: pager,
	}
}

// matching returns the findings to show in full. One that another explains is
// among them only if the filter leaves that other out.
func matching(report *finding.Report, chosen filter) []*v1.Finding {
	var findings []*v1.Finding
	matched := map[v1.Key]bool{}
	for i := range report.Findings {
		if f := &report.Findings[i]; chosen.matches(f) {
			findings = append(findings, f)
			matched[f.Key] = true
		}
	}
	return slices.DeleteFunc(findings, func(f *v1.Finding) bool { return f.ExplainedBy != nil && matched[*f.ExplainedBy] })
}

// tallies gives an overview of more findings than can be seen at once.
func tallies(findings []*v1.Finding, chosen filter) []tally {
	if len(findings) <= openCards {
		return nil
	}
	var all []tally
	for _, f := range findings {
		at := slices.IndexFunc(all, func(t tally) bool { return t.Reason == f.Reason })
		if at < 0 {
			chosen.Reason = string(f.Reason)
			at, all = len(all), append(all, tally{Reason: f.Reason, Tone: toneOf(f), Link: chosen.link()})
		}
		all[at].Count++
	}
	return all
}

// cards keeps the order of the findings, so the worst workloads come first.
func cards(report *finding.Report, findings []*v1.Finding) []*card {
	var all []*card
	byWorkload := map[v1.Workload]*card{}
	explained, worst := report.Explained(), map[v1.Workload]string{}
	for i := range slices.Backward(report.Findings) {
		worst[report.Findings[i].Workload] = toneOf(&report.Findings[i])
	}
	for _, f := range findings {
		c := byWorkload[f.Workload]
		if c == nil {
			c = &card{Workload: f.Workload, Tone: worst[f.Workload]}
			byWorkload[f.Workload] = c
			all = append(all, c)
		}
		view := findingView{Finding: f, Now: report.EvaluatedAt, Tone: toneOf(f), Explains: explained[f.Key]}
		if at := slices.IndexFunc(c.Findings, func(v findingView) bool { return v.Remedy == f.Remedy }); at >= 0 {
			view.SameRemedyAs = c.Findings[at].Reason
		}
		c.Findings = append(c.Findings, view)
	}
	return all
}

func sections(all, onPage []*card) []section {
	sections := []section{
		{Tone: string(v1.Blocked), Title: "Blocking"},
		{Tone: string(v1.Unknown), Title: "Not judged"},
		{Tone: string(v1.Settling), Title: "Settling"},
		{Tone: toneAdvice, Title: "Not blocking"},
	}
	sectionOf := func(c *card) *section {
		return &sections[slices.IndexFunc(sections, func(s section) bool { return s.Tone == c.Tone })]
	}
	for _, c := range all {
		sectionOf(c).Count++
	}
	for _, c := range onPage {
		s := sectionOf(c)
		s.Cards = append(s.Cards, c)
	}
	return slices.DeleteFunc(sections, func(s section) bool { return len(s.Cards) == 0 })
}
