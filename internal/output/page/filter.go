package page

import (
	"net/url"
	"slices"
	"strings"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// filter chooses findings. It lives in the page's address, so that it outlasts
// a reload and can be shared. An empty field matches anything.
type filter struct {
	Namespace, Workload, Reason, Node, Severity string
	// Text is words that must all occur in a finding, in any case. The other
	// fields must match exactly.
	Text string
}

func parseFilter(query url.Values) filter {
	return filter{
		Namespace: query.Get("namespace"), Workload: query.Get("workload"), Reason: query.Get("reason"),
		Node: query.Get("node"), Severity: query.Get("severity"), Text: strings.TrimSpace(query.Get("q")),
	}
}

// query is the reverse of parseFilter.
func (f filter) query() url.Values {
	query := url.Values{}
	for name, value := range map[string]string{
		"namespace": f.Namespace, "workload": f.Workload, "reason": f.Reason, "node": f.Node, "severity": f.Severity, "q": f.Text,
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	return query
}

// Active reports whether the filter can leave anything out.
func (f filter) Active() bool { return f != filter{} }

func (f filter) link() string { return address(f.query(), "findings") }

func (f filter) matches(candidate *v1.Finding) bool {
	allows := func(want, have string) bool { return want == "" || want == have }
	ofWorkload := allows(f.Namespace, candidate.Workload.Namespace) && allows(f.Workload, candidate.Workload.Name)
	ofKind := allows(f.Reason, string(candidate.Reason)) && allows(f.Severity, string(candidate.Severity))
	onNode := f.Node == "" || slices.Contains(candidate.Nodes, f.Node)
	return ofWorkload && ofKind && onNode && (f.Text == "" || hasWords(f.Text, wordsOf(candidate)...))
}

func wordsOf(f *v1.Finding) []string {
	about := []string{f.Workload.String(), f.Workload.Kind, f.Check, f.Reason.Alert(), string(f.Severity), string(f.State), f.Message, string(f.Remedy)}
	return slices.Concat(about, f.Evidence, f.Nodes)
}

// hasWords reports whether each word is in some of the texts, in any case.
func hasWords(words string, texts ...string) bool {
	text := strings.ToLower(strings.Join(texts, " "))
	for word := range strings.FieldsSeq(strings.ToLower(words)) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// menu is a list from which to choose one field of the filter.
type menu struct {
	Name, Chosen string
	Options      []string
}

// menus offers the values that the findings have. What is chosen is always on
// offer, or the form would drop it unseen.
func menus(report *finding.Report, chosen filter) []menu {
	var namespaces, nodes, severities []string
	for i := range report.Findings {
		f := &report.Findings[i]
		namespaces = append(namespaces, f.Workload.Namespace)
		nodes = append(nodes, f.Nodes...)
		severities = append(severities, string(f.Severity))
	}
	newMenu := func(name, chosen string, options []string) menu {
		if chosen != "" {
			options = append(options, chosen)
		}
		slices.Sort(options)
		return menu{Name: name, Chosen: chosen, Options: slices.DeleteFunc(slices.Compact(options), func(option string) bool { return option == "" })}
	}
	return slices.DeleteFunc([]menu{
		newMenu("namespace", chosen.Namespace, namespaces),
		newMenu("node", chosen.Node, nodes),
		newMenu("severity", chosen.Severity, severities),
		// Links set these two.
		newMenu("workload", chosen.Workload, nil),
		newMenu("reason", chosen.Reason, nil),
	}, func(m menu) bool { return len(m.Options) == 0 })
}

// address is a link to a part of the status page, relative to that page.
func address(query url.Values, part string) string {
	return (&url.URL{Path: "./", RawQuery: query.Encode(), Fragment: part}).String()
}

func workloadLink(w v1.Workload) string {
	return filter{Namespace: w.Namespace, Workload: w.Name}.link()
}

func nodeLink(name string) string { return address(url.Values{"view": {"nodes"}, "node": {name}}, "") }

// only returns those parameters of a query that are named and have a value.
func only(query url.Values, names ...string) url.Values {
	kept := url.Values{}
	for _, name := range names {
		if value := query.Get(name); value != "" {
			kept.Set(name, value)
		}
	}
	return kept
}
