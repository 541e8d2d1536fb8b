package page

import (
	"html/template"
	"net/http"
	"net/url"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/parser"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdpoint/holdpoint/runbooks"
)

type runbookView struct {
	// Name is empty if there is no such runbook.
	Name string
	Body template.HTML
	// Variables sets those that the runbook's commands use.
	Variables string
	Names     []string
	// Index is set on the page that lists the runbooks.
	Index []indexEntry
}

type indexEntry struct {
	Name string
	// Meaning is the runbook's first paragraph.
	Meaning template.HTML
}

// Runbooks serves /runbooks and all below it: an index, and each runbook by its
// name. The query parameters "namespace" and "workload" fill in a runbook's variables.
func Runbooks() http.Handler {
	runbook := newDocument("runbook.html")
	routes := http.NewServeMux()
	routes.HandleFunc("GET /runbooks", func(w http.ResponseWriter, _ *http.Request) {
		// http.Redirect would make the address absolute, and so lose a proxy's path prefix.
		w.Header().Set("Location", "runbooks/")
		w.WriteHeader(http.StatusFound)
	})
	routes.HandleFunc("GET /runbooks/{$}", func(w http.ResponseWriter, r *http.Request) {
		view := runbookView{Names: runbooks.Names()}
		for _, name := range view.Names {
			markdown, _ := runbooks.Lookup(name)
			_, meaning, _ := strings.Cut(markdown, "## Meaning\n\n")
			paragraph, _, _ := strings.Cut(meaning, "\n\n")
			view.Index = append(view.Index, indexEntry{Name: name, Meaning: toHTML(paragraph)})
		}
		runbook.serve(w, r, http.StatusOK, view)
	})
	routes.HandleFunc("GET /runbooks/{name}", func(w http.ResponseWriter, r *http.Request) {
		view := runbookView{Names: runbooks.Names()}
		markdown, ok := runbooks.Lookup(r.PathValue("name"))
		if !ok {
			runbook.serve(w, r, http.StatusNotFound, view)
			return
		}
		title, text, _ := strings.Cut(markdown, "\n")
		view.Name, view.Body, view.Variables = strings.TrimPrefix(title, "# "), toHTML(text), variables(r.URL.Query())
		runbook.serve(w, r, http.StatusOK, view)
	})
	return routes
}

// toHTML renders Markdown of our own, and gives each block of commands a button.
func toHTML(markdown string) template.HTML {
	var body strings.Builder
	// Only writing can fail, and a Builder takes every write.
	_ = goldmark.New(goldmark.WithParserOptions(parser.WithAutoHeadingID())).Convert([]byte(markdown), &body)
	copyButtons := strings.NewReplacer(
		"<pre>", `<div class="command"><pre>`,
		"</pre>", `</pre><button type="button" data-copy>Copy</button></div>`,
	)
	return template.HTML(copyButtons.Replace(body.String()))
}

// variables takes only Kubernetes names, since anyone can write a link and the
// result is meant for a shell.
func variables(query url.Values) string {
	namespace, workload := query.Get("namespace"), query.Get("workload")
	if len(validation.IsDNS1123Label(namespace)) > 0 || len(validation.IsDNS1123Subdomain(workload)) > 0 {
		return ""
	}
	return "NAMESPACE=" + namespace + " WORKLOAD=" + workload
}
