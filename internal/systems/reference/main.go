// Reference writes docs/systems.md from the built-in definitions.
package main

import (
	"cmp"
	_ "embed"
	"log"
	"os"
	"slices"
	"strings"
	"text/template"

	"github.com/holdpoint/holdpoint/internal/systems"
)

//go:generate go run .

const file = "../../../docs/systems.md"

//go:embed systems.md.tmpl
var page string

func main() {
	text, err := reference(systems.Builtin())
	if err == nil {
		err = os.WriteFile(file, []byte(text), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func reference(catalog *systems.Catalog) (string, error) {
	definitions := slices.SortedFunc(slices.Values(catalog.All), func(a, b *systems.Definition) int {
		return cmp.Compare(strings.ToLower(a.String()), strings.ToLower(b.String()))
	})
	layout, err := template.New(file).Funcs(template.FuncMap{
		"tolerances": tolerances, "reads": reads, "tested": tested,
	}).Parse(page)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = layout.Execute(&text, definitions)
	return text.String(), err
}
