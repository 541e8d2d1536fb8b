package imageconfig_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/cassoperator/imageconfig"
)

const (
	v1beta1 = "apiVersion: config.k8ssandra.io/v1beta1\nkind: ImageConfig\n"
	v1beta2 = "apiVersion: config.k8ssandra.io/v1beta2\nkind: ImageConfig\n"
)

func TestResolve(t *testing.T) {
	t.Parallel()
	logger1 := func(image string) string { return v1beta1 + "images: {system-logger: '" + image + "'}\n" }
	logger2 := func(parts string) string { return v1beta2 + "images: {system-logger: {name: log, " + parts + "}}\n" }
	for _, c := range []struct{ name, config, component, want string }{
		{"as written", logger1("a.example/ns/log:1"), "system-logger", "a.example/ns/log:1"},
		{"not given", logger1("log:1"), "config-builder", ""},
		{"registry replaced", logger1("a.example/ns/log:1") + "imageRegistry: b.example/", "system-logger", "b.example/ns/log:1"},
		{"a port makes a registry", logger1("host:5000/log:1") + "imageRegistry: b.example", "system-logger", "b.example/log:1"},
		{"a plain segment does not", logger1("ns/log:1") + "imageRegistry: b.example", "system-logger", "b.example/ns/log:1"},
		{"the component's registry wins", logger1("log:1") + "imageRegistry: b.example\ndefaults: {system-logger: {imageRegistry: c.example}}", "system-logger", "c.example/log:1"},
		{"1.10.0's spelling", logger1("log:1") + "imageRegistryOverride: b.example", "system-logger", "log:1 b.example/log:1"},
		{"namespace replaced", logger1("a.example/ns/sub/log:1") + "imageNamespace: mine", "system-logger", "a.example/mine/sub/log:1"},
		{"namespace removed", logger1("ns/log:1") + "imageNamespace: ''", "system-logger", "log:1"},
		{"no namespace to replace", logger1("a.example/log:1") + "imageNamespace: mine", "system-logger", "a.example/log:1"},
		{"by version", v1beta1 + "images: {cassandra: {4.1.5: 'own:x'}}\ndefaults: {cassandra: {repository: r}}\nimageRegistry: b.example", "cassandra", "b.example/own:x"},
		{"by repository", v1beta1 + "images: {cassandra: {4.0.0: 'own:x'}}\ndefaults: {cassandra: {repository: r, suffix: -ubi}}", "cassandra", "r:4.1.5-ubi"},
		{"no suffix without a repository", v1beta1 + "defaults: {cassandra: {suffix: -ubi}}", "cassandra", "k8ssandra/cass-management-api:4.1.5"},
		{"DSE's built-in names", v1beta1, "dse", "datastax/dse-mgmtapi-6_8:4.1.5 datastax/dse-server:4.1.5"},
		{"HCD has none", v1beta1, "hcd", ""},

		{"parts", logger2("registry: a.example, repository: ns, tag: '1'"), "system-logger", "a.example/ns/log:1"},
		{"empty parts", logger2("tag: '1'"), "system-logger", "log:1"},
		{"defaults fill in", logger2("repository: ns, tag: '1'") + "defaults: {registry: d.example, repository: d}", "system-logger", "d.example/ns/log:1"},
		{"overrides win", logger2("registry: a.example, repository: ns, tag: '1'") + "overrides: {registry: o.example}", "system-logger", "o.example/ns/log:1"},
		{"even when empty", logger2("repository: ns, tag: '1'") + "defaults: {repository: d}\noverrides: {repository: ''}", "system-logger", "log:1"},
		{"null overrides", logger2("tag: '1'") + "overrides:", "system-logger", "log:1"},
		{"a digest", logger2("tag: '1', digest: 'sha256:ab'"), "system-logger", "log@sha256:ab"},
		{"a digest as the tag", logger2("tag: 'sha256:ab'"), "system-logger", "log@sha256:ab"},
		{"a tag with a digest", logger2("tag: '1@sha256:ab'"), "system-logger", "log:1@sha256:ab"},
		{"a server", v1beta2 + "types: {cassandra: {name: c, prefix: v, suffix: -ubi, tag: ignored}}\ndefaults: {registry: d.example}", "cassandra", "d.example/c:v4.1.5-ubi"},
		{"a server that is not given", v1beta2 + "types: {cassandra: {name: c}}", "dse", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			config, err := imageconfig.Parse(c.config)
			if err != nil {
				t.Fatal(err)
			}
			got := config.Server(c.component, "4.1.5")
			if strings.Contains(c.component, "-") {
				got = config.Component(c.component)
			}
			if diff := cmp.Diff(c.want, strings.Join(got, " ")); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestParseNamesTheFault(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"images: [":                           "line 1",
		"just words":                          "kind is not ImageConfig",
		"kind: ImageConfig\napiVersion: v9":   `apiVersion is "v9"`,
		v1beta1 + "images: {cassandra: text}": "images.cassandra has a string where an object is expected",
		v1beta2 + "images: {a: {tag: 1.0}}":   "tag has a number where a string is expected",
	} {
		if _, err := imageconfig.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want an error with %q", text, err, want)
		}
	}
}

func TestChoose(t *testing.T) {
	t.Parallel()
	// A * marks a labelled ConfigMap. The datacenter is in the namespace db.
	for _, c := range []struct{ found, configured, want string }{
		{"", "", "no ImageConfig was found"},
		{"op/a", "", "chose op/a"},
		{"op/a db/b", "", "chose db/b"},
		{"op/a op/b*", "", "chose op/b"},
		{"op/a other/b*", "", "could be op/a, other/b"},
		{"db/a* db/b*", "", "ambiguous"},
		{"op/a db/b", "op/a op/a", "chose op/a"},
		{"op/a db/b", "op/a db/b gone/c", "chose db/b"},
		{"op/a", "op/a gone/c", "gone/c was not found"},
	} {
		var found []*imageconfig.ConfigMap
		for word := range strings.FieldsSeq(c.found) {
			address, labelled := strings.CutSuffix(word, "*")
			namespace, name, _ := strings.Cut(address, "/")
			found = append(found, &imageconfig.ConfigMap{Meta: cluster.Meta{Namespace: namespace, Name: name}, Labelled: labelled})
		}
		var configured []cluster.Ref
		for word := range strings.FieldsSeq(c.configured) {
			namespace, name, _ := strings.Cut(word, "/")
			configured = append(configured, cluster.Ref{Namespace: namespace, Name: name})
		}
		var got string
		if chosen, err := imageconfig.Choose(found, configured, "db"); err != nil {
			got = err.Error()
		} else {
			got = "chose " + chosen.Namespace + "/" + chosen.Name
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("of %q with %q configured: %s; want %s", c.found, c.configured, got, c.want)
		}
	}
}
