package config_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/holdpoint/holdpoint/internal/input/config"
)

// validator checks YAML against the schema as Helm does, with the same libraries.
func validator(t *testing.T) func(text string) error {
	t.Helper()
	decode := func(text []byte, err error) any {
		if err != nil {
			t.Fatal(err)
		}
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft7)
	if err := compiler.AddResource("config.schema.json", decode(json.Marshal(config.Schema()))); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("config.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error { return schema.Validate(decode(yaml.YAMLToJSON([]byte(text)))) }
}

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	const workload = "workloads: [{namespace: prod-*, name: db, selector: app=db, "
	const resource = "systems: [{name: a, resource: {version: v1, kind: A, "
	good := []string{
		"", "reasons:\nwaivers:", "reasons: {RolloutStuck: }", "streamingGrace: 0", "streamingGrace: 1.5h", "streamingGrace: 1w2d12h",
		"reasons: {NotJudged: {severity: unknown}, SingleZone: {severity: warning}}",
		"waivers: [{namespace: 2024, why: 42, expires: 2027-01-31}]", "waivers: [{check: drain, why: x, expires: '2027-01-31T18:00:00.5+01:00'}]",
		workload + "tolerates: 2}]", workload + "tolerates: '2'}]", workload + "tolerates: one-domain, settle: 90s}]", workload + "quorum: yes}]",
		"queries: [{namespace: '*', workload: db, promql: 0, why: x}]",
		"imageConfigs: [a/b.c]", resource + "group: example.com, plural: as}}]",
	}
	bad := []string{
		"wavers: []", "kind: Report", "apiVersion: v1", "streamingGrace: 20min", "streamingGrace: 10", "streamingGrace: -1m", "streamingGrace:",
		"reasons: {RolloutStuk: {}}", "reasons: {RolloutStuck: {grace: 20min}}", "reasons: {NotJudged: {grace: 20min}}",
		"reasons: {NotJudged: {severity: warning}}", "reasons: {SingleZone: {severity: unknown}}",
		"waivers: {why: x}", "waivers: [null]", "waivers: [{namespace: a}]", "waivers: [{namespace: a, why: ' '}]", "waivers: [{namespace: a-*, why: x}]",
		"waivers: [{check: drane, why: x}]", "waivers: [{namespace: a, why: x, expires: 01/02/2027}]",
		"workloads: [{namespace: a, name: b}]", workload + "tolerates: 0}]", workload + "tolerates: 1.5}]", workload + "tolerates: most}]", workload + "quorum: 3}]",
		"queries: [{namespace: a, promql: up}]", "queries: [{promql: up, why: x}]",
		"imageConfigs: [a]", "systems: [{members: [{selector: a=b}]}]", "systems: [{name: a, members: [{selektor: a=b}]}]",
		"systems: [{name: a, naming: joined, members: [{selector: a=b}]}]",
		resource + "group: example.com}}]", resource + "group: example.com, plural: '*'}}]", resource + "group: '', plural: secrets}}]",
		resource + "group: apps, plural: as}}]",
	}
	validate := validator(t)
	for wantValid, texts := range map[bool][]string{true: good, false: bad} {
		for _, text := range texts {
			_, parseErr := config.Parse("config.yaml", []byte(text))
			schemaErr := validate(text)
			if (parseErr == nil) != wantValid || (schemaErr == nil) != wantValid {
				t.Errorf("%q: want valid to be %v; the parser says %v, and the schema %v", text, wantValid, parseErr, schemaErr)
			}
		}
	}
}

// readAll returns the files that match a pattern, by name.
func readAll(t *testing.T, pattern string) map[string]string {
	t.Helper()
	names, err := filepath.Glob(pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	texts := map[string]string{}
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		texts[name] = string(text)
	}
	return texts
}

func TestSamplesDocsAndBuiltInDefinitionsAreValidConfigurations(t *testing.T) {
	texts := readAll(t, "testdata/*.yaml")
	for name, definition := range readAll(t, "../../systems/definitions/*.yaml") {
		texts[name] = "systems:\n  -\n    " + strings.ReplaceAll(definition, "\n", "\n    ")
	}
	example := regexp.MustCompile("(?s)```yaml\n((?:apiVersion: holdpoint.io/v1\nkind: Config|systems:|queries:|workloads:).*?)```")
	for name, page := range readAll(t, "../../../docs/*.md") {
		for _, match := range example.FindAllStringSubmatch(page, -1) {
			texts[name+":\n"+match[1]] = match[1]
		}
	}
	validate := validator(t)
	for name, text := range texts {
		if _, err := config.Parse(name, []byte(text)); err != nil {
			t.Error(err)
		}
		if err := validate(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
