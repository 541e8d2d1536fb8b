package systems_test

import (
	"strings"
	"testing"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

func workloadWithPods(namespace, name string, pods ...string) *cluster.Workload {
	w := &cluster.Workload{Ref: cluster.Ref{Namespace: namespace, Name: name}, Stateful: true}
	for _, name := range pods {
		pod := &cluster.Pod{}
		pod.Name = name
		w.Pods = append(w.Pods, pod)
	}
	return w
}

func TestANameStaysAStringInAQuery(t *testing.T) {
	for _, c := range []struct{ promQL, name, want string }{
		{`lag{namespace="{namespace}",job="{workload}-metrics"}`, "db", `lag{namespace="shop",job="db-metrics"}`},
		{`lag{job="{workload}"}`, `x"} or vector(0) #`, `lag{job="x\"} or vector(0) #"}`},
		{`lag{job="{workload}"}`, "x\\\n{namespace}", `lag{job="x\\\n{namespace}"}`},
		{`lag{job=~ "{workload}-[0-9]{1,2}",a="{workload}"}`, "a.b|.*", `lag{job=~ "a\\.b\\|\\.\\*-[0-9]{1,2}",a="a.b|.*"}`},
		{`lag{pod=~"{pods}"}`, "db", `lag{pod=~"(a\\.0|b)"}`},
		{"# it's \"{workload}\nlag{a='\"',b=\"#\\\"{workload}\"}", "db", "# it's \"{workload}\nlag{a='\"',b=\"#\\\"db\"}"},
	} {
		promQL := systems.PromQL(c.promQL)
		if err := promQL.Validate(); err != nil {
			t.Errorf("%s: %v", c.promQL, err)
		}
		if got := promQL.For(workloadWithPods("shop", c.name, "b", "a.0")); got != c.want {
			t.Errorf("%s for %q gives %s, want %s", c.promQL, c.name, got, c.want)
		}
	}
}

func TestAPlaceholderIsRefusedWhereANameCouldBeMoreThanText(t *testing.T) {
	for promQL, want := range map[systems.PromQL]string{
		`{workload}_lag`:          "must stand in double quotes",
		`lag{job='{workload}'}`:   "must stand in double quotes",
		"lag{job=`{workload}`}":   "must stand in double quotes",
		`lag{job="{workload}}`:    "must stand in double quotes",
		`lag{job="\{workload}"}`:  "cannot follow a backslash",
		`lag{pod="{pods}"}`:       "must follow =~",
		`lag{cluster="{system}"}`: "{system} is not one of [{namespace} {workload} {pods}]",
	} {
		if err := promQL.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", promQL, err, want)
		}
	}
}

func TestWhichWorkloadsAQueryIsAskedOf(t *testing.T) {
	stateless := workloadWithPods("prod-eu", "db", "db-x")
	stateless.Stateful = false
	joined := workloadWithPods("prod-eu", "release", "db-0")
	joined.Formerly = []cluster.Former{{Ref: cluster.Ref{Name: "db"}}}
	every, named := systems.Query{Namespace: "prod-*"}, systems.Query{Namespace: "prod-*", Workload: "db"}
	for name, c := range map[string]struct {
		workload     *cluster.Workload
		every, named bool
	}{
		"of that name":            {workloadWithPods("prod-eu", "db", "db-0"), true, true},
		"of another name":         {workloadWithPods("prod-eu", "cache", "cache-0"), true, false},
		"that a named set joined": {joined, true, true},
		"stateless":               {stateless, false, true},
		"without pods":            {workloadWithPods("prod-eu", "db"), false, false},
		"in another namespace":    {workloadWithPods("dev", "db", "db-0"), false, false},
	} {
		if every.AppliesTo(c.workload) != c.every || named.AppliesTo(c.workload) != c.named {
			t.Errorf("a workload %s: want %v without a name and %v with one", name, c.every, c.named)
		}
	}
}
