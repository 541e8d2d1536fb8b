package page

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/runbooks"
)

func found(pattern, body string) []string {
	var all []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(body, -1) {
		all = append(all, match[1])
	}
	return all
}

// largeReport has a blocker for each of many workloads, spread over the nodes.
func largeReport(findings, nodes int) *finding.Report {
	return newReport(func(r *finding.Report, f *v1.Finding) {
		r.Findings, r.KnownNodes = nil, nil
		for i := range nodes {
			r.KnownNodes = append(r.KnownNodes, fmt.Sprintf("node-%04d", i))
		}
		for i := range findings {
			f.Workload.Name, f.Nodes = fmt.Sprintf("db-%04d", i), []string{r.KnownNodes[i%nodes]}
			r.Findings = append(r.Findings, *f)
		}
	})
}

func TestFilterIsExactButForItsText(t *testing.T) {
	report := newReport(func(r *finding.Report, f *v1.Finding) {
		a, b := *f, *f
		a.Workload.Namespace, a.Nodes = "data", []string{"worker-1"}
		b.Workload.Namespace, b.Workload.Name, b.Nodes, b.Severity = "database", "db-2", []string{"worker-10"}, v1.Warning
		r.Findings = []v1.Finding{a, b}
	})
	for query, want := range map[string]string{
		"namespace=data":               "data/db",
		"node=worker-1":                "data/db",
		"workload=db":                  "data/db",
		"severity=warning":             "database/db-2",
		"q=DATA+worker-1":              "data/db database/db-2",
		"q=data+worker-10":             "database/db-2",
		"reason=DrainBlocked&page=99":  "data/db database/db-2",
		"reason=Drain":                 "",
		"namespace=data&workload=db-2": "",
	} {
		response := get(report, "/?"+query)
		cards := found(`<h3>(.*?)</h3>`, response.Body.String())
		if got := strings.Join(cards, " "); got != want {
			t.Errorf("?%s shows %q, want %q", query, got, want)
		}
		if count := "matches " + finding.Plural(len(cards), "finding"); !strings.Contains(visible(response), count) {
			t.Errorf("?%s does not say that it %s", query, count)
		}
	}
}

func TestAlertLinkShowsAFindingThatAnotherExplains(t *testing.T) {
	report := newReport(func(r *finding.Report, f *v1.Finding) {
		instances := []finding.Instance{{Severity: f.Severity, Nodes: f.Nodes, Replicas: []string{"db-0"}}}
		cause := *f
		cause.Check, cause.Reason = finding.CheckRollout, finding.ReplicaUnavailable
		r.Instances = finding.Instances{f.Key: instances, cause.Key: instances}
		r.Findings = append(r.Findings, cause)
	})
	response := get(report, "/?namespace=shop&reason=DrainBlocked&workload=db")
	body := response.Body.String()
	if reasons := found(`<h4>(.*?)</h4>`, body); !slices.Equal(reasons, []string{"DrainBlocked"}) {
		t.Errorf("the page shows %q", reasons)
	}
	if !strings.Contains(body, `class="card blocked" open`) || !strings.Contains(visible(response), "It follows from ReplicaUnavailable") {
		t.Errorf("the card is folded, or does not name the cause: %s", visible(response))
	}
}

func TestLargeReportIsPagedAndLosesNothing(t *testing.T) {
	const findings, nodes = 3000, 1000
	report := largeReport(findings, nodes)
	body := get(report, "/").Body.String()
	if len(body) > 600<<10 {
		t.Errorf("the page has %d bytes", len(body))
	}
	banner, _, _ := strings.Cut(body, `id="facts"`)
	if named := found(`#findings">(shop/db-\d+)</a>`, banner); len(named) != findings || len(slices.Compact(named)) != findings {
		t.Errorf("the banner names %d workloads, want each of %d once", len(named), findings)
	}

	report = largeReport(2*cardsPerPage+1, 2*nodesPerPage+1)
	for _, list := range []struct {
		start, item string
		want        int
	}{
		{"/", `<h3>(.*?)</h3>`, len(report.Findings)},
		{"/?view=nodes", `id="node:(.*?)"`, len(report.KnownNodes)},
	} {
		var items []string
		for next := []string{list.start}; len(next) > 0; {
			body := get(report, strings.ReplaceAll(next[0], "&amp;", "&")).Body.String()
			items = append(items, found(list.item, body)...)
			next = found(`rel="next" href="\.([^"#]*)`, body)
		}
		if len(items) != list.want || len(slices.Compact(slices.Sorted(slices.Values(items)))) != list.want {
			t.Errorf("the pages from %s have %d items, want each of %d once", list.start, len(items), list.want)
		}
	}
}

func TestNodesAreRehearsedOnceForEachReportAndOnlyWhenAskedFor(t *testing.T) {
	const nodes = nodesPerPage + 1
	var report *finding.Report
	rehearsals := 0
	evaluate := func() {
		report = largeReport(1, nodes)
		report.Rehearse = func(string) finding.Rehearsal {
			rehearsals++
			return finding.Rehearsal{}
		}
	}
	handler := Status(func() *finding.Report { return report })
	expect := func(target string, want int) {
		t.Helper()
		handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, target, nil))
		if rehearsals != want {
			t.Errorf("after %s there have been %d rehearsals, want %d", target, rehearsals, want)
		}
	}
	evaluate()
	expect("/", 0)
	expect("/?view=nodes", nodes)
	expect("/?view=nodes&page=2", nodes)
	evaluate()
	expect("/?view=nodes", 2*nodes)
}

func TestNodeThatOnlyTheRehearsalRefuses(t *testing.T) {
	report := newReport(func(r *finding.Report, f *v1.Finding) {
		r.Findings = nil
		r.Rehearse = func(node string) finding.Rehearsal {
			if node != "node-c" {
				return finding.Rehearsal{}
			}
			return finding.Rehearsal{Refusals: []v1.Finding{*f}, Effects: []v1.PodEffect{
				{Workload: f.Workload, Pod: "db-0", Effect: v1.EffectMoves},
				{Workload: f.Workload, Pod: "db-1", Effect: v1.EffectOutage},
			}}
		}
	})
	text := visible(get(report, "/"))
	for _, want := range []string{"1 of 3 nodes refused", "alone. node-c refused outage: 1 pod", "The drain would hang.", "shop/db-1 outage, as its group does not stay up shop/db-0 moves to another node", "Remedy: Loosen the budget"} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q: %s", want, text)
		}
	}
}

func TestPlanIsATimeline(t *testing.T) {
	plans := 0
	report := newReport(func(r *finding.Report, f *v1.Finding) {
		r.Planner = func(context.Context, v1.PlanOptions) (*v1.Plan, error) {
			plans++
			return &v1.Plan{
				Seconds: 2400, NodeSeconds: 600, Unplanned: []string{"node-c"},
				Costs: []v1.Cost{{Kind: v1.CostHang, Workload: f.Workload, Message: f.Message, Remedy: f.Remedy}},
				Waves: []v1.Wave{
					{Nodes: []string{"node-b"}, Seconds: 600, Effects: []v1.PodEffect{{Workload: f.Workload, Pod: "db-1", Effect: v1.EffectFailover}}},
					{Nodes: []string{"node-a"}, Seconds: 1800, Hangs: []v1.Hang{{Workload: f.Workload, Node: "node-a"}}},
				},
			}, nil
		}
	})
	get(report, "/")
	if plans != 0 {
		t.Error("the status page waited for the plan")
	}
	response := get(report, "/?view=plan")
	for _, want := range []string{
		"about 40m, for 2 nodes in 2 waves, if no drain hangs", "cut short, with 1 node left out", "Do not start yet: the verdict is blocked",
		"1. node-b +0m shop/db-1 failover, as it is the primary 2. node-a +10m The drain of node-a hangs on shop/db", "Remedy: Loosen the budget",
	} {
		if !strings.Contains(visible(response), want) {
			t.Errorf("the plan lacks %q: %s", want, visible(response))
		}
	}
	if !strings.Contains(response.Body.String(), `x="25.00%" width="75.00%"`) {
		t.Error("the second wave's bar does not fill the last three quarters")
	}
}

func TestRunbooksHaveAnIndex(t *testing.T) {
	if response := get(nil, "/runbooks"); response.Code != http.StatusFound || response.Header().Get("Location") != "runbooks/" {
		t.Errorf("/runbooks answers %d %v", response.Code, response.Header())
	}
	described := found(`<h3><a href="(\w+)">.*\n<p>\S`, get(nil, "/runbooks/").Body.String())
	if !slices.Equal(described, runbooks.Names()) {
		t.Errorf("the index describes %q", described)
	}
}
