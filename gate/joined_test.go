package gate

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// The first release judged StatefulSet db alone, and stored what it knew under
// that name. It now resembles a second set, and both are workload shop.
func TestWhatIsStoredUnderASetCarriesOverToWhatItJoins(t *testing.T) {
	const (
		storedClocks = `{"data/uid-db":{"findings":{"spread/WorkloadSinglePointOfFailure":
			{"firstSeen":"2026-05-15T09:00:00Z","since":"2026-05-15T09:00:00Z","fired":true}}}}`
		storedWaivers = `[{"namespace":"data","workload":"db","why":"accepted","expires":"2026-05-16T00:00:00Z"}]`
	)
	c := fixture.New("a", "b", "c")
	for name, nodes := range map[string][]string{"db": {"a", "a"}, "db-extra": {"b"}} {
		c.Label(c.StatefulSet(name, fixture.NetworkVolumes, nodes...), "app.kubernetes.io/name=thing,app.kubernetes.io/instance=shop")
	}
	storedGate, err := os.ReadFile("testdata/gate.v1.json")
	if err != nil {
		t.Fatal(err)
	}
	stored := latch{}.recall(decode[latch](t, string(storedGate)), false)
	stored.Unexplained = false
	// So soon after the pods were made, only what was stored can keep the gate closed.
	now := fixture.At(time.Minute)
	evaluate := func(clocks engine.Clocks, waivers []v1.Waiver) (*v1.Finding, latch) {
		evaluation, _ := engine.Evaluate(engine.Inputs{Snapshot: c.Snapshot(), Waivers: waivers}, engine.Memory{}.Recall(clocks), engine.Policy{}, engine.At(now))
		report := evaluation.Report
		i := slices.IndexFunc(report.Findings, func(f v1.Finding) bool { return f.Reason == finding.WorkloadSinglePointOfFailure })
		if i < 0 || report.Findings[i].Workload.String() != "data/shop" {
			t.Fatalf("want a single point of failure in data/shop: %+v", report.Findings)
		}
		return &report.Findings[i], stored.next(report, 0, now)
	}

	if f, gate := evaluate(nil, nil); f.State != v1.Pending || !gate.Closed || len(gate.Causes) != 1 || gate.Causes[0] != f.Key {
		t.Errorf("the finding is %s, and the gate %+v; want it pending, and the cause of a closed gate", f.State, gate)
	}
	if f, _ := evaluate(decode[engine.Clocks](t, storedClocks), nil); f.State != v1.Firing || !f.Since.Equal(fixture.At(-time.Hour)) {
		t.Errorf("the finding is %s since %s; want it firing since the stored time", f.State, f.Since)
	}
	waivers := decode[[]v1.Waiver](t, storedWaivers)
	if f, gate := evaluate(nil, waivers); f.State != v1.Waived || gate.Closed {
		t.Errorf("the finding is %s, and the gate %+v; want it waived, and open", f.State, gate)
	}
	waivers[0].Workload = "another"
	if f, gate := evaluate(nil, waivers); f.State == v1.Waived || !gate.Closed {
		t.Errorf("another workload's waiver left the finding %s, and the gate %+v", f.State, gate)
	}
}

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}
