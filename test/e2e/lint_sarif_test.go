package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/holdpoint/holdpoint/test/lab"
)

// sarifSchema returns OASIS's schema, which go-sarif holds in a private constant. That package's own
// Validate would judge a log only after decoding it, which drops unknown fields and adds missing ones.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	dir := lab.Output(t, lab.Command{
		Program: "go", Dir: lab.Path(t, "test", "tools"),
		Args: []string{"list", "-find", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"},
	})
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(dir), "schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	_, constant, _ := strings.Cut(string(source), "`")
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("sarif.json", decodeJSON(t, strings.TrimRight(constant, "`\n"))); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("sarif.json")
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func decodeJSON(t *testing.T, text string) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%v, in %.1000s", err, text)
	}
	return value
}

func TestGoOnlyLintWritesValidSARIF(t *testing.T) {
	t.Parallel()
	const operated = "---\n{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: NAME}, spec: {instances: 3}}\n"
	warned, blocked := strings.ReplaceAll(operated, "NAME", "pg"), lab.Path(t, "docs", "unbudgeted.yaml")
	waiver := lab.WriteFile(t, "config.yaml", "waivers: [{reason: BudgetMissing, why: accepted}]")
	schema := sarifSchema(t)
	for name, tc := range map[string]struct {
		stdin   string
		args    []string
		results int
	}{
		"no finding":           {stdin: "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}", args: []string{"-"}},
		"a blocker":            {args: []string{blocked}, results: 1},
		"a waiver":             {args: []string{blocked, "--config.file", waiver}, results: 1},
		"one rule twice":       {stdin: warned + strings.ReplaceAll(operated, "NAME", "other"), args: []string{"-"}, results: 2},
		"a path that is odd":   {args: []string{lab.WriteFile(t, `100% [größer] #1?\.yaml`, warned)}, results: 1},
		"a colon in its start": {stdin: strings.Replace(warned, "\n", "\n# Source: a b:c/templates/pg.yaml\n", 1), args: []string{"-"}, results: 1},
	} {
		result := lab.Run(t, lab.Command{Program: lab.Binary(t), Args: append([]string{"lint", "-o", "sarif", "-f"}, tc.args...), Stdin: tc.stdin})
		var log struct{ Runs [1]struct{ Results []any } }
		if json.Unmarshal([]byte(result.Stdout), &log) != nil || len(log.Runs[0].Results) != tc.results {
			t.Fatalf("%s: want %d results, have %s", name, tc.results, result)
		}
		if err := schema.Validate(decodeJSON(t, result.Stdout)); err != nil {
			t.Errorf("%s: %v, in\n%s", name, err, result.Stdout)
		}
		if tc.results > 0 && schema.Validate(decodeJSON(t, strings.Replace(result.Stdout, `"startLine"`, `"line"`, 1))) == nil {
			t.Errorf("%s: the schema takes a field that SARIF lacks", name)
		}
	}
}
