package systems_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// widget is a valid definition of three lines.
const widget = `name: widget
resource: {group: example.com, version: v1, kind: Widget, plural: widgets}
members: [{owner: Widget.example.com}]
`

func compileOne(text string) (*systems.Definition, error) {
	definition := &systems.Definition{}
	if err := strictyaml.Unmarshal([]byte(text), definition); err != nil {
		return nil, err
	}
	_, err := systems.Builtin().With([]*systems.Definition{definition})
	return definition, err
}

func widgetSizedBy(path string) string {
	return widget + "groups: [{name: members, desired: '" + strings.ReplaceAll(path, "'", "''") + "'}]"
}

func TestAWrongDefinitionIsRefusedWithItsLine(t *testing.T) {
	const bare = "name: widget\n"
	resource := func(keys string) string { return bare + "resource: {version: v1, plural: widgets, " + keys + "}" }
	for _, c := range []struct{ text, line, want string }{
		{"name: My Widget\nmembers: [{selector: a=b}]", "1", "a system needs a name"},
		{bare, "1", "needs members, budgets or a resource"},
		{bare + "members: [{selector: app!=db}]", "2", "a selector that requires a label"},
		{bare + "members: [{selector: 'app in db'}]", "2", "is not a label selector"},
		{bare + "members:\n- selector: {app: db}", "3", "expected a single value"},
		{bare + "members: [{owner: Widget}]", "2", "is not a kind with its API group"},
		{bare + "members: [{owner: example.com/v1/Widget}]", "2", "is not a kind with its API group"},
		{bare + "members: [{selector: a=b, instance: [app=db]}]", "2", `"app=db" is not the name of a label`},
		{bare + "members: [{selector: a=b, controllerName: {suffix: -x}}]", "2", "controllerName needs a label"},
		{bare + "members: [{selector: a=b}]\nnaming: resource", "1", "needs a resource to name"},
		{bare + "members: [{selector: a=b}]\ngroups: [{name: x, desired: .spec.size}]", "1", "needs a resource without a hook"},
		{bare + "budgets: [{opensOn: recovery, until: x}]", "1", "needs a name, an owner or pods"},
		{resource("group: example.com"), "2", "needs the group, version, kind and plural"},
		{resource("group: apps, kind: Widget"), "2", "is not the API group of a custom resource"},
		{resource("group: coordination.k8s.io, kind: Lease"), "2", "is not the API group of a custom resource"},
		{resource("group: example.com, kind: Widget.example.com"), "2", "is not a kind, such as Cluster"},
		{resource("group: example.com, kind: Widget, hook: mine"), "2", `"mine" is not one of [`},
		{resource("group: example.com, kind: Widget, hash: [.spec.*]"), "2", "must name each field"},
		{widget + "groups: [{tolerates: 1}]", "4", "a group needs a name"},
		{widget + "groups: [{name: x, tolerates: -1}]", "4", "is not minority, one-domain, all-but-one or a number"},
		{widget + "groups: [{name: x, domain: rack}]", "4", "domain goes with"},
		{widget + "groups: [{name: x, splitBy: .spec.shard}]", "4", "is not the name of a label"},
		{widget + "groups: [{name: x, splitBy: shard, desired: .spec.size}]", "4", "cannot go with splitBy"},
		{widget + "down: [{why: it is sealed}]", "4", "a selector or annotations"},
		{widget + "budgets: [{name: '[', opensOn: recovery, until: x}]", "4", "is not a name or a glob"},
		{widget + "budgets: [{opensOn: never, until: x}]", "4", `"never" is not one of [switchover `},
		{widget + "claims: {replace: [{run: [ls]}]}", "4", "needs say"},
		{widget + "claims: {replace: [{say: x, run: ['kubectl get {node}']}]}", "4", "{node} is not one of {namespace}"},
		{widget + "claims: {replace: [{say: 'Delete {podName}.'}]}", "4", "{podName} is not one of {namespace}"},
		{widgetSizedBy("spec.size"), "4", "is not a JSONPath"},
		{widgetSizedBy("."), "4", "it names no field"},
		{widgetSizedBy("..size"), "4", "only fields"},
		{widgetSizedBy("{.a}{.b}"), "4", "it holds 2 paths"},
		{widgetSizedBy(".spec['a','b']"), "4", "only fields"},
		{widgetSizedBy(".spec.pools[*"), "4", "is not a JSONPath"},
		{widgetSizedBy(`.spec.pools[?(@.role="data")].size`), "4", "a filter compares with one of"},
	} {
		_, err := compileOne(c.text)
		if err == nil || !strings.HasPrefix(err.Error(), "line "+c.line+": ") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngives %v, want on line %s: %s", c.text, err, c.line, c.want)
		}
	}
}

func TestAFieldOfAnotherTypeIsNamedAndNeverTakenForAbsent(t *testing.T) {
	const size, pools, data = ".spec.size", ".spec.pools[*].size", `.spec.pools[?(@.role=="data")].size`
	for _, c := range []struct {
		path, spec string
		want       int
		problem    string
	}{
		{path: size, spec: `{"size": 3, "unread": [{}]}`, want: 3},
		{path: size, spec: `{"size": null}`},
		{path: size, spec: `null`},
		{path: pools, spec: `{"pools": [{"size": 2}, {}, {"size": 3}]}`, want: 5},
		{path: pools, spec: `{"pools": []}`},
		{path: data, spec: `{"pools": [{"role": "data", "size": 2}, {"role": "web", "size": 3}, {"size": 4}]}`, want: 2},
		{path: data, spec: `{"pools": null}`},
		{path: ".spec.racks.*.size", spec: `{"racks": {"a": {"size": 1}, "b": {"size": 2}}}`, want: 3},
		{path: size, spec: `{"size": "hunter2"}`, problem: "spec.size should be a whole number"},
		{path: size, spec: `{"size": 1.5}`, problem: "spec.size should be a whole number"},
		{path: size, spec: `{"size": -1}`, problem: "spec.size should be a whole number"},
		{path: size, spec: `{"size": 99999999999}`, problem: "spec.size should be a whole number"},
		{path: size, spec: `{"size": {"hunter2": 3}}`, problem: "spec.size should be a whole number"},
		{path: size, spec: `"hunter2"`, problem: "spec should be an object"},
		{path: size, spec: `[{"size": 3}]`, problem: "spec should be an object"},
		{path: pools, spec: `{"pools": ["hunter2"]}`, problem: "spec.pools should be an object or a list of objects"},
		{path: pools, spec: `{"pools": {"size": 3}}`, problem: "spec.pools[*].size cannot be read"},
		{path: data, spec: `{"pools": [{"role": ["hunter2"], "size": 2}]}`, problem: "cannot be read"},
		{path: ".spec.pools[1].size", spec: `{"pools": [{"size": 3}]}`, problem: "a list is too short"},
	} {
		definition, err := compileOne(widgetSizedBy(c.path))
		if err != nil {
			t.Fatal(err)
		}
		record, err := definition.Resource.Convert(cluster.Meta{}, []byte(`{"spec": `+c.spec+`}`))
		if c.problem != "" {
			if err == nil || !strings.Contains(err.Error(), c.problem) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s in %s gives %v, want %s, and no value", c.path, c.spec, err, c.problem)
			}
			continue
		}
		read, ok := record.(*systems.Record)
		if !ok || read.Sum(definition.Groups[0].Desired) != c.want {
			t.Errorf("%s in %s gives %+v and %v, want %d", c.path, c.spec, record, err, c.want)
		}
	}
}

func TestASnapshotKeepsBothSidesOfAFilter(t *testing.T) {
	definition, err := compileOne(widgetSizedBy(".spec.pools[?(@.role==@.wanted)].size"))
	if err != nil {
		t.Fatal(err)
	}
	want := systems.Fields{"spec": {"pools": {"role": nil, "wanted": nil, "size": nil}}}
	if diff := cmp.Diff(want, definition.Resource.Fields()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNoPathPanicsOnAnyResource(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		".a", ".a", ".b", ".*", "[*]", "[0]", "[-1]", "[1:0]", "[::0]", "['a']", `[?(@.a=="x")]`, "[?(@.a>1)]", "[?(@.b)]", "[?(@==1)]", "[?(", ")]", "[", "@", "$", " ", `"`, `\`,
	})
	values := rapid.SampledFrom([]string{`1`, `"x"`, `null`, `[]`, `[null]`, `[[1]]`, `{"a": [null, 2]}`, `[{"a": "x", "b": 2}, null, 3]`, `[{"a": null}, {"a": {}}]`})
	rapid.Check(t, func(t *rapid.T) {
		path := ".a" + strings.Join(rapid.SliceOfN(pieces, 0, 4).Draw(t, "path"), "")
		definition, err := compileOne(widgetSizedBy(path))
		if err != nil {
			return
		}
		record, err := definition.Resource.Convert(cluster.Meta{}, []byte(`{"a": `+values.Draw(t, "value")+`}`))
		if (record == nil) == (err == nil) {
			t.Fatalf("%s gives %v and %v", path, record, err)
		}
	})
}

// TestAShellTakesAHostileNameForText has a real shell print the words of a remedy's command.
func TestAShellTakesAHostileNameForText(t *testing.T) {
	step := systems.Step{Say: "Delete pod {pod}.", Run: []string{
		`printf %s. {pod} pod/{pod}`,
		`printf %s. {pod} '{"pod":"{pod}"}' "it's $(echo {pod})" '{range .items[*]}{.kind}{end}'`,
	}}
	if err := step.Validate(); err != nil {
		t.Fatal(err)
	}
	for name, escaped := range map[string]string{
		"db-0.a": "db-0.a", "a b": "a%20b", "a;echo": "a%3Becho", "$(echo)": "%24%28echo%29", "`echo`": "%60echo%60",
		"';echo'": "%27%3Becho%27", `","a":"`: "%22%2C%22a%22%3A%22", `a\`: "a%5C", "*": "%2A", "{name}": "%7Bname%7D",
	} {
		commands := systems.Remedy{step}.For(systems.Names{Name: "other", Pod: name}).Lines()[1:]
		for i, want := range []string{
			name + ".pod/" + name + ".",
			strings.ReplaceAll(`N.{"pod":"N"}.it's N.{range .items[*]}{.kind}{end}.`, "N", escaped),
		} {
			got, err := exec.CommandContext(t.Context(), "sh", "-c", commands[i].Text).CombinedOutput()
			if err != nil || string(got) != want {
				t.Errorf("%s prints %s and %v, want %s", commands[i].Text, got, err, want)
			}
		}
	}
}

func TestANameStartsNoLineAndIsNoFlag(t *testing.T) {
	remedy := systems.Remedy{{Say: "Delete {name}:", Run: []string{"kubectl delete pod {pod}"}}}
	lines := remedy.For(systems.Names{Name: "a\n  kubectl delete nodes\x1b[2J", Pod: "--all"}).Lines()
	if len(lines) != 2 || strings.Contains(lines[0].Text, "\x1b") || strings.Contains(lines[1].Text, "--all") {
		t.Errorf("got %+v", lines)
	}
}
