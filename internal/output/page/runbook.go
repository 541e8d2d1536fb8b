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
}

// Runbooks serves the runbook named by the path value "name". The query
// parameters "namespace" and "workload" fill in its variables.
func Runbooks() http.Handler {
	runbook := newDocument("runbook.html")
	converter := goldmark.New(goldmark.WithParserOptions(parser.WithAutoHeadingID()))
	copyButtons := strings.NewReplacer(
		"<pre>", `<div class="command"><pre>`,
		"</pre>", `</pre><button type="button" data-copy>Copy</button></div>`,
	)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		view := runbookView{Names: runbooks.Names()}
		markdown, ok := runbooks.Lookup(r.PathValue("name"))
		if !ok {
			runbook.serve(w, r, http.StatusNotFound, view)
			return
		}
		title, text, _ := strings.Cut(markdown, "\n")
		var body strings.Builder
		if err := converter.Convert([]byte(text), &body); err != nil {
			http.Error(w, "cannot render the runbook: "+err.Error(), http.StatusInternalServerError)
			return
		}
		view.Name = strings.TrimPrefix(title, "# ")
		view.Body = template.HTML(copyButtons.Replace(body.String())) // The Markdown is our own.
		view.Variables = variables(r.URL.Query())
		runbook.serve(w, r, http.StatusOK, view)
	})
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
