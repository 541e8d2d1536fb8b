package page

import (
	"net/url"
	"slices"
	"strings"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

const workloadsPerPage = 100

// workloadsView says what the answer for each stateful workload rests on.
type workloadsView struct {
	Search    string
	Workloads []v1.WorkloadBasis
	Pager     pager
}

func newWorkloadsView(report *finding.Report, query url.Values) *workloadsView {
	view := &workloadsView{Search: strings.TrimSpace(query.Get("q"))}
	found := slices.DeleteFunc(slices.Clone(report.Workloads), func(w v1.WorkloadBasis) bool {
		return !hasWords(view.Search, w.Workload.String(), w.System, string(w.Basis))
	})
	view.Workloads, view.Pager = paginate(found, workloadsPerPage, only(query, "view", "q", "page"), "")
	return view
}

// workloadLinks lead to a workload's findings or, if it has none, to its basis. Of others the page has nothing to show.
type workloadLinks map[v1.Workload]string

func linksOf(report *finding.Report) workloadLinks {
	links := workloadLinks{}
	for _, w := range report.Workloads {
		links[w.Workload] = address(url.Values{"view": {"workloads"}, "q": {w.Workload.String()}}, "")
	}
	for i := range report.Findings {
		links[report.Findings[i].Workload] = workloadLink(report.Findings[i].Workload)
	}
	return links
}
