// Package page renders the status page and the runbooks as HTML. A page is one
// self-contained response with relative links, so it works behind any path
// prefix and in a disconnected cluster.
package page

import (
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
	"strings"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/render"
)

var (
	//go:embed assets/*.html
	templates embed.FS
	//go:embed assets/page.css
	style string
	//go:embed assets/page.js
	script string
)

// document is a template and the policy under which it is served.
type document struct {
	template *template.Template
	policy   string
}

func newDocument(file string) document {
	functions := template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		// html/template makes markup harmless, but not control and direction characters.
		"text":   finding.Printable,
		"plural": finding.Plural,
		"age":    age,
		"utc":    utc,
		"anchor": anchor,
		"link":   workloadLink,
		"join":   strings.Join,
		"node":   nodeLink,
		"tabs":   tabs,
		"effect": render.DescribeEffect, "basis": render.DescribeBasis, "member": render.DescribeMember, "upgrade": render.UpgradeUnderWay,
	}
	return document{
		template: template.Must(template.New(file).Funcs(functions).ParseFS(templates, "assets/*.html")),
		policy: "default-src 'none'; style-src " + hashSource(style) + "; script-src " + hashSource(script) +
			"; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
	}
}

func hashSource(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// serve compresses the page, since it is fetched again every few seconds.
func (d document) serve(w http.ResponseWriter, r *http.Request, code int, view any) {
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", d.policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	var body io.Writer = w
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Content-Encoding", "gzip")
		compressor := gzip.NewWriter(w)
		defer compressor.Close()
		body = compressor
	}
	w.WriteHeader(code)
	if err := d.template.Execute(body, view); err != nil {
		panic(http.ErrAbortHandler) // Half a page must not pass for a whole one.
	}
}
