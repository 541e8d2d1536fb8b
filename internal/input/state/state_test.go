package state_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

func sample(t *testing.T, key string) state.Contents {
	t.Helper()
	text, err := os.ReadFile("testdata/" + key + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return state.Contents{key: strings.TrimSpace(string(text))}
}

// The marks are hashes, so the sample is also run through the engine: if they
// changed meaning, an upgrade of Holdpoint would look like progress.
func TestClocksOfFormat1CarryOnCounting(t *testing.T) {
	contents := sample(t, "clocks.v1")
	var clocks engine.Clocks
	if err := state.Decode(contents, state.ClocksKey, &clocks); err != nil {
		t.Fatal(err)
	}
	if written, err := state.EncodeClocks(clocks); err != nil || written != contents[state.ClocksKey] {
		t.Errorf("written back as %s, %v", written, err)
	}
	c := fixture.New("a", "b")
	c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
	fixture.Recreate(c.Pod("db-1"), "db-1", fixture.At(59*time.Minute))
	evaluation, _ := engine.Evaluate(engine.Inputs{Snapshot: c.Snapshot()}, engine.Memory{}.Recall(clocks), engine.Policy{}, engine.At(fixture.At(time.Hour)))
	if f := evaluation.Report.Findings[0]; f.State != v1.Firing || !f.Since.Equal(fixture.At(5*time.Minute)) {
		t.Errorf("%s is %s since %s", f.Reason, f.State, f.Since)
	}
}

func TestWaiversOfFormat1Open(t *testing.T) {
	got, err := state.Waivers(sample(t, "waivers.v1"))
	want := []v1.Waiver{
		{Namespace: "data", Workload: "db", Check: "spread", Reason: finding.SingleZone, Why: "moving on Monday", Expires: fixture.At(time.Hour)},
		{Why: "security fix", Expires: fixture.At(2 * time.Hour)},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestWhatIsNotTrusted(t *testing.T) {
	for says, contents := range map[string]state.Contents{
		"is corrupt":      {"waivers.v1": `[{"why":`},
		"newer Holdpoint": {"waivers.v1": `[]`, "waivers.v2": `[]`},
		"without why":     {"waivers.v1": `[{}]`},
	} {
		if waivers, err := state.Waivers(contents); waivers != nil || err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%v gives %v, %v; want an error that says %q", contents, waivers, err, says)
		}
	}
	if _, err := state.Waivers(state.Contents{"clocks.v2": "{}", "note": "hello"}); err != nil {
		t.Errorf("other keys get in the way: %v", err)
	}
}

func TestClocksAreBoundedAndKeepTheOldest(t *testing.T) {
	id := func(i int) string { return fmt.Sprintf("data/%036d", i) }
	clocks := engine.Clocks{}
	for i := range 15000 {
		since := fixture.At(-time.Duration(i) * time.Second)
		clocks[id(i)] = engine.WorkloadClocks{Findings: map[string]engine.Clock{"rollout/RolloutStuck": {FirstSeen: since, Since: since}}}
	}
	text, err := state.EncodeClocks(clocks)
	if err != nil || len(text) > 512<<10 || !strings.Contains(text, id(14999)) || strings.Contains(text, id(0)) {
		t.Errorf("%d bytes, %v", len(text), err)
	}
}
