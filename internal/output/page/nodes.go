package page

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
	"weak"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

const (
	// nodesPerPage is also the most nodes that the status page waits to rehearse.
	nodesPerPage = 100
	// Beyond these, a node's answer in a list counts what it leaves out. The gravest come first.
	causesPerNode, effectsPerNode = 5, 12
)

// nodesView answers "may I drain it now?" for each node.
type nodesView struct {
	// Later is the address from which the script fetches the answers, if there
	// are too many to wait for.
	Later string
	// Outdated is true if the Report is too old to answer from.
	Outdated bool
	// DrainCheck is the status of the check that finds hangs.
	DrainCheck v1.Status
	// Only is the node that was asked about, if one was.
	Only, Search string

	Refused, Unknown int
	Answers          []nodeAnswer
	Pager            pager
}

type nodeAnswer struct {
	Name    string
	Verdict v1.Verdict
	Summary string
	// Decisive are the causes that decide the verdict, one for each workload.
	Decisive some[namedWorkload]
	Causes   some[cause]
	Effects  some[effect]
	// Harms counts the pods that come to each harm.
	Harms []harm
	// Excuse says why a harm does not refuse the node, if the user is why.
	Excuse string
}

// cause is a finding that bears on a node.
type cause struct {
	*v1.Finding
	Tone string
	// Link is empty for a fault that only the rehearsal finds, which has no card.
	Link string
}

// nodesOnStatusPage does not let a large cluster's rehearsals hold up the verdict.
func nodesOnStatusPage(report *finding.Report, answers *nodeAnswers, only string, now time.Time) *nodesView {
	if only == "" && len(report.KnownNodes) > nodesPerPage {
		return &nodesView{Later: address(url.Values{"view": {"nodes"}}, "")}
	}
	return newNodesView(report, answers, url.Values{"node": {only}}, now)
}

func newNodesView(report *finding.Report, answers *nodeAnswers, query url.Values, now time.Time) *nodesView {
	view := &nodesView{Outdated: report.Outdated(now), DrainCheck: v1.Disabled, Only: query.Get("node"), Search: strings.TrimSpace(query.Get("q"))}
	if view.Outdated {
		return view
	}
	for _, check := range report.Checks {
		if check.Name == finding.CheckDrain {
			view.DrainCheck = check.Status
		}
	}
	var all []nodeAnswer
	if view.Only == "" {
		all = answers.of(report)
	} else {
		all = answer(report, []string{view.Only})
	}
	all = slices.DeleteFunc(slices.Clone(all), func(a nodeAnswer) bool { return !hasWords(view.Search, a.Name, a.Summary) })
	for i := range all {
		if all[i].Verdict == v1.Blocked {
			view.Refused++
		}
		if all[i].Verdict == v1.Unknown {
			view.Unknown++
		}
	}
	view.Answers, view.Pager = paginate(all, nodesPerPage, url.Values{"view": {"nodes"}, "q": {view.Search}, "page": {query.Get("page")}}, "")
	return view
}

// nodeAnswers rehearses every node's drain when first asked, once for each Report.
type nodeAnswers struct {
	mutex sync.Mutex
	// A Report holds a whole cluster, which must not be kept for a reader who has left.
	report  weak.Pointer[finding.Report]
	answers []nodeAnswer
}

func (n *nodeAnswers) of(report *finding.Report) []nodeAnswer {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.report.Value() != report {
		n.answers = answer(report, report.KnownNodes)
		n.report = weak.Make(report)
	}
	return n.answers
}

// answer returns the nodes' answers, the worst first.
func answer(report *finding.Report, nodes []string) []nodeAnswer {
	hasCard, links := map[v1.Key]bool{}, linksOf(report)
	for i := range report.Findings {
		hasCard[report.Findings[i].Key] = true
	}
	answers := make([]nodeAnswer, len(nodes))
	for i, node := range nodes {
		scoped, err := report.ForNode(node)
		if err != nil {
			answers[i] = nodeAnswer{Name: node, Verdict: v1.Unknown, Summary: err.Error()}
			continue
		}
		answers[i] = newNodeAnswer(scoped, hasCard, links)
		if len(nodes) > 1 {
			answers[i].Causes, answers[i].Effects = first(causesPerNode, answers[i].Causes.Shown), first(effectsPerNode, answers[i].Effects.Shown)
		}
	}
	slices.SortStableFunc(answers, func(a, b nodeAnswer) int {
		return cmp.Or(finding.CompareVerdicts(a.Verdict, b.Verdict), cmp.Compare(len(b.Harms), len(a.Harms)))
	})
	return answers
}

func newNodeAnswer(scoped *finding.Report, hasCard map[v1.Key]bool, links workloadLinks) nodeAnswer {
	effects := gravestFirst(scoped.Effects, links)
	a := nodeAnswer{Name: scoped.Node, Verdict: scoped.Verdict, Summary: scoped.Summary, Effects: some[effect]{Shown: effects}, Harms: harms(effects)}
	for _, f := range scoped.Unexplained() {
		c := cause{Finding: f, Tone: toneOf(f)}
		if hasCard[f.Key] {
			c.Link = workloadLink(f.Workload)
		}
		a.Causes.Shown = append(a.Causes.Shown, c)
		switch wouldRefuse := f.Severity == v1.Blocker && scoped.Verdict == v1.Safe; {
		case wouldRefuse && !f.Gating:
			a.Excuse = "the causes are outside the gate"
		case wouldRefuse && f.Waiver != nil:
			a.Excuse = cmp.Or(a.Excuse, "the causes are waived")
		}
	}
	decisive := name(scoped.Unexplained(), func(f *v1.Finding) bool { return f.Verdict() != v1.Safe })
	a.Decisive = first(2, slices.Concat(decisive.Shown, decisive.Folded))
	return a
}
