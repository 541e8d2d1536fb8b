package config_test

import (
	"strings"
	"testing"
	"time"

	"github.com/holdpoint/holdpoint/internal/input/config"
	"github.com/holdpoint/holdpoint/internal/systems"
)

func mustParse(t *testing.T, text string) *config.Config {
	t.Helper()
	parsed, err := config.Parse("config.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestAWorkloadSaysWhatItTolerates(t *testing.T) {
	for keys, want := range map[string]string{
		"quorum: true": "minority", "quorum: yes": "minority", "quorum: true, tolerates: minority": "minority",
		"tolerates: 2": "2", "quorum: false, tolerates: one-domain": "one-domain", "quorum: false": "", "quorum: null": "",
	} {
		parsed := mustParse(t, "workloads: [{namespace: prod-*, name: db, selector: app=db, settle: 1d, "+keys+"}]")
		workload := parsed.Grouping.Workloads[0]
		got := ""
		if workload.Tolerates != nil {
			got = workload.Tolerates.String()
		}
		if got != want || *workload.Settle != 24*time.Hour || !workload.Namespace.Allows("prod-eu") || workload.Namespace.Allows("dev") {
			t.Errorf("%s gives %+v, want it to tolerate %q", keys, workload, want)
		}
	}
}

const pravegaResource = "{group: zookeeper.pravega.io, version: v1beta1, kind: ZookeeperCluster, plural: zookeeperclusters}"

func TestSystemsAreAddedAndReplaced(t *testing.T) {
	// The first reads a kind that is free only because the second replaces its reader.
	catalog := mustParse(t, `systems:
  - {name: mine, resource: `+pravegaResource+`}
  - {name: pravega-zookeeper, title: Replaced, members: [{selector: app=zk}]}
`).Grouping.Catalog()
	if catalog.Named("mine") == nil || catalog.Named("pravega-zookeeper").Title != "Replaced" || len(catalog.All) != len(systems.Builtin().All)+1 {
		t.Errorf("the catalog holds %v", catalog.All)
	}
	if systems.Builtin().Named("mine") != nil {
		t.Error("the built-in catalog has changed")
	}
}

func TestWrongGroupsAndSystemsAreRefusedWithTheirLine(t *testing.T) {
	const workload = "workloads:\n- namespace: a\n  name: b\n  selector: c=d\n"
	const system = "systems:\n- name: a\n  members: [{selector: app=a}]\n"
	for _, c := range []struct{ text, want string }{
		{workload + "  tolerates: most", `line 5: "most" is not minority, one-domain, all-but-one or a number`},
		{workload + "  tolerates: 0", `line 5: "0" is not minority`},
		{workload + "  settle: 20min", `line 5: "20min" is not a duration`},
		{workload + "  quorum: true\n  tolerates: 1", "line 2: quorum: true means tolerates: minority"},
		{workload + "- {namespace: a, name: b, selector: e=f}", "line 5: workload a/b is named twice"},
		{"workloads:\n- namespace: a,b", `line 2: "a,b" is not a namespace or a glob`},
		{"workloads:\n- namespace: 'a['", `line 2: "a[" is not a name or a glob`},
		{system + "  naming: joined", `line 4: "joined" is not one of [when-joined resource each]`},
		{system + "  group: []", `line 4: unknown key "group"; the keys here are `},
		{system + "- name: a\n  members: [{selector: app=b}]", "line 4: system a is defined twice"},
		{system + "- name: b\n  resource: " + pravegaResource, "line 4: systems b and pravega-zookeeper both read ZookeeperCluster.zookeeper.pravega.io"},
		{"queries:\n- namespace: a\n  promql: up{job={workload}}", "line 3: {workload} must stand in double quotes"},
		{system + "-", "line 4: a system needs a name"},
	} {
		if _, err := config.Parse("config.yaml", []byte(c.text)); err == nil || !strings.HasPrefix(err.Error(), "config.yaml: "+c.want) {
			t.Errorf("%q gives %v, want %s", c.text, err, c.want)
		}
	}
}
