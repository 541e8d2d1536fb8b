package config

import (
	"reflect"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
	"github.com/holdpoint/holdpoint/internal/systems"
)

const (
	labelPattern     = `[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?`
	subdomainPattern = `[a-z0-9]([-a-z0-9.]*[a-z0-9])?`
	// The first form is Go's, and the second Prometheus's.
	durationPattern = `\+?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)|([0-9]+(y|w|d|h|m|s|ms))+`
)

// Schema returns the JSON Schema of a configuration. It accepts what Parse
// accepts, and also some mistakes that a schema cannot see, such as a selector
// that does not parse or a name that is given twice.
func Schema() *strictyaml.Schema {
	schema := strictyaml.SchemaOf[document](refine)
	schema.Title = "Holdpoint's configuration"
	return schema
}

// refine repeats for the schema what the types' own methods check.
func refine(t reflect.Type, schema *strictyaml.Schema) {
	switch t {
	case reflect.TypeFor[namespace]():
		schema.Pattern = whole(labelPattern)
	case reflect.TypeFor[objectName]():
		schema.Pattern = whole(subdomainPattern)
	case reflect.TypeFor[namespaceGlob]():
		schema.Pattern = namespaceGlobText.String()
	case reflect.TypeFor[configMap]():
		schema.Type, schema.Pattern = []string{"string"}, whole(labelPattern+"/"+subdomainPattern)
	case reflect.TypeFor[timestamp]():
		schema.Type, schema.Pattern = []string{"string"}, whole(`[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9:.,]+(Z|[-+][0-9:]{5}))?`)
	case reflect.TypeFor[systems.Duration]():
		// Only zero needs no unit.
		*schema = strictyaml.Schema{Type: []string{"string", "integer"}, Pattern: whole(durationPattern), Minimum: new(0), Maximum: new(0)}
	case reflect.TypeFor[cluster.Tolerance]():
		*schema = strictyaml.Schema{Type: []string{"string", "integer"}, Pattern: whole(`minority|one-domain|all-but-one|[1-9][0-9]*`), Minimum: new(1)}
	case reflect.TypeFor[reasonPolicy]():
		schema.Properties["severity"] = severitySchema("")
	case reflect.TypeFor[map[reason]reasonPolicy]():
		notJudged := strictyaml.SchemaOf[reasonPolicy](refine)
		notJudged.Properties["severity"] = severitySchema(reason(finding.NotJudged))
		schema.Properties = map[string]*strictyaml.Schema{string(finding.NotJudged): notJudged}
	case reflect.TypeFor[waiver]():
		schema.Require("why")
	case reflect.TypeFor[workload]():
		schema.Require("namespace", "name", "selector")
	case reflect.TypeFor[query]():
		schema.Require("namespace", "promql", "why")
	case reflect.TypeFor[systems.Definition]():
		schema.Require("name")
		schema.Properties["name"].Pattern = whole(labelPattern)
	case reflect.TypeFor[systems.Resource]():
		// The chart makes a role of these, which must hold no wildcard and no core resource.
		schema.Require("group", "version", "kind", "plural")
		schema.Properties["group"] = &strictyaml.Schema{Type: []string{"string"}, Pattern: whole(subdomainPattern + `\.` + subdomainPattern)}
		schema.Properties["plural"].Pattern = whole(subdomainPattern)
	}
}

func whole(pattern string) string { return "^(" + pattern + ")$" }

func severitySchema(of reason) *strictyaml.Schema {
	schema := &strictyaml.Schema{}
	for _, allowed := range of.severities() {
		schema.Enum = append(schema.Enum, string(allowed))
	}
	return schema
}
