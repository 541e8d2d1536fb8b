package render_test

import (
	"strings"
	"testing"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/output/render"
)

func TestTheListOfNodesIsSafeForAShell(t *testing.T) {
	planWith := func(name string) *v1.Plan {
		return &v1.Plan{Waves: []v1.Wave{{Nodes: []string{"a"}}, {Nodes: []string{"b", name}}}}
	}
	var out strings.Builder
	if err := render.PlanNodes(&out, planWith("ip-10-0-1-2.internal")); err != nil || out.String() != "a\nb ip-10-0-1-2.internal\n" {
		t.Errorf("%q, %v", out.String(), err)
	}
	cutShort := planWith("c")
	cutShort.Unplanned = []string{"d"}
	refused := []*v1.Plan{cutShort}
	for _, name := range []string{"", "--all", "*", "c d", "c\nd", "$(true)", "c;d"} {
		refused = append(refused, planWith(name))
	}
	for _, plan := range refused {
		out.Reset()
		if err := render.PlanNodes(&out, plan); err == nil || out.Len() > 0 {
			t.Errorf("%+v is written as %q", plan, out.String())
		}
	}
}

func TestAPlanKeepsTextFromAClusterAsText(t *testing.T) {
	const odd = "<b>|\x1b[2J\n#x"
	workload := v1.Workload{Namespace: odd, Kind: odd, Name: odd}
	plan := &v1.Plan{
		Cluster: v1.Cluster{Name: odd}, Verdict: v1.Blocked, Summary: odd, Selector: odd, Notes: []string{odd},
		Costs: []v1.Cost{{Kind: odd, Workload: workload, Waves: []int{1}, Message: odd}},
		Waves: []v1.Wave{{
			Nodes: []string{odd}, Hangs: []v1.Hang{{Workload: workload, Node: odd}},
			Effects: []v1.PodEffect{{Workload: workload, Pod: odd, Effect: v1.EffectOutage}},
		}},
	}
	var text, markdown strings.Builder
	if render.PlanText(&text, plan, false) != nil || render.PlanMarkdown(&markdown, plan) != nil {
		t.Fatal("cannot write the plan")
	}
	for _, out := range []string{text.String(), markdown.String()} {
		if strings.Contains(out, "\x1b") || strings.Contains(out, "\n#x") || !strings.Contains(out, "<b>") {
			t.Errorf("in:\n%s", out)
		}
	}
	for line := range strings.Lines(markdown.String()) {
		// Every other part of a line is within a code span.
		for i, part := range strings.Split(line, "`") {
			if i%2 == 0 && strings.Contains(part, "<b>") {
				t.Errorf("markup in %q", line)
			}
		}
	}
}
