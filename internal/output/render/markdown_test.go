package render_test

import (
	"bytes"
	"html"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/render"
)

// fleetSaying has a text in every place where a cluster's own can be.
func fleetSaying(text string) *v1.ReportList {
	workload := v1.Workload{Namespace: text, Kind: text, Name: text}
	return &v1.ReportList{Verdict: v1.Blocked, Items: []v1.Report{{
		Cluster: v1.Cluster{Name: text, Version: text}, Verdict: v1.Blocked, Summary: text, Notices: []string{text},
		Checks:  []v1.CheckStatus{{Name: "drain", Status: v1.Partial, Note: text}},
		Effects: []v1.PodEffect{{Workload: workload, Pod: text, Effect: v1.EffectMoves}},
		Findings: []v1.Finding{{
			Key: v1.Key{Reason: finding.DrainBlocked, Workload: workload}, Message: text, Evidence: []string{text},
			Waiver: &v1.Waiver{Why: text}, Remedy: v1.Remedy(finding.Advise(text, text).Then(text)),
		}},
	}}}
}

var htmlTag = regexp.MustCompile(`<[^>]*>`)

// rendered returns the HTML elements of a fleet's Markdown, but for code, and its text.
func rendered(t *testing.T, list *v1.ReportList) (elements []string, text string) {
	t.Helper()
	var source, page bytes.Buffer
	if err := render.FleetMarkdown(&source, list); err != nil {
		t.Fatal(err)
	}
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert(source.Bytes(), &page); err != nil {
		t.Fatal(err)
	}
	elements = slices.DeleteFunc(htmlTag.FindAllString(page.String(), -1), func(tag string) bool { return tag == "<code>" || tag == "</code>" })
	return elements, html.UnescapeString(htmlTag.ReplaceAllString(page.String(), ""))
}

func TestTextFromAClusterStaysTextInMarkdown(t *testing.T) {
	const ordinary = "ordinary"
	wantElements, ordinaryText := rendered(t, fleetSaying(ordinary))
	pieces := []string{
		"*a*", "_a_", "~~a~~", "[a](b)", "![a](b)", "<b>", "<!--", "&lt;", "https://example.com", "www.example.com", "a@example.com",
		"#", "-", "+", "---", "===", "1.", "2)", ">", "|", `\`, "`", "``", "```", "~~~", "[ ]", "[a]: b", "a", " ", " ", "\n", "\x1b",
	}
	texts := slices.Clone(pieces)
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var text strings.Builder
		for range 2 + random.IntN(4) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		texts = append(texts, text.String())
	}
	// Backticks in pairs are shown as code, and spaces at the ends are dropped.
	letters := strings.NewReplacer("`", "", " ", "").Replace
	for _, text := range texts {
		if strings.TrimSpace(text) == "" {
			continue
		}
		elements, shown := rendered(t, fleetSaying(text))
		if !slices.Equal(elements, wantElements) {
			t.Errorf("%q changes the elements to %v", text, elements)
		}
		want := strings.ReplaceAll(ordinaryText, ordinary, finding.Printable(text))
		if letters(shown) != letters(want) {
			t.Errorf("%q is shown as:\n%s", text, shown)
		}
	}
}

func TestANodesEffectsAreShownWorstFirst(t *testing.T) {
	db := v1.Workload{Namespace: "data", Kind: "StatefulSet", Name: "db"}
	report := &finding.Report{Report: v1.Report{Node: "a", Verdict: v1.Safe, Effects: []v1.PodEffect{
		{Workload: db, Pod: "db-0", Effect: v1.EffectWaits},
		{Workload: db, Pod: "db-1", Effect: v1.EffectMoves},
		{Workload: db, Pod: "db-1", Effect: v1.EffectFailover},
	}}}
	var text, markdown strings.Builder
	if err := render.Text(&text, report, render.TextOptions{Verbose: true}); err != nil {
		t.Fatal(err)
	}
	if err := render.Markdown(&markdown, report); err != nil {
		t.Fatal(err)
	}
	const primary, other = "moves to another node; failover, as it is the primary", "waits for its node to return"
	if want := "  data/db-1: " + primary + "\n  data/db-0: " + other + "\n"; !strings.Contains(text.String(), want) {
		t.Errorf("want %q in:\n%s", want, &text)
	}
	if want := "| data/db-1 | StatefulSet db | " + primary + " |\n| data/db-0 | StatefulSet db | " + other + " |\n"; !strings.Contains(markdown.String(), want) {
		t.Errorf("want %q in:\n%s", want, &markdown)
	}
}
