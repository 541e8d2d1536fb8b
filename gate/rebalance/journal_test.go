package rebalance

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/input/state"
)

func sample(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/journal.v1.json")
	var compact bytes.Buffer
	if err != nil || json.Compact(&compact, text) != nil {
		t.Fatalf("cannot read the sample: %v", err)
	}
	return compact.String()
}

func TestJournalV1(t *testing.T) {
	contents := state.Contents{"journal.v1": sample(t)}
	j, err := decodeJournal(contents)
	if err != nil {
		t.Fatal(err)
	}
	if written, _ := json.Marshal(j); string(written) != sample(t) {
		t.Errorf("the format has changed: %s", cmp.Diff(sample(t), string(written)))
	}
	workload := func(name string) v1.Workload {
		return v1.Workload{Namespace: "monitoring", Kind: "StatefulSet", Name: name}
	}
	want := []v1.Move{{
		Workload: workload("prometheus"), Pod: "prometheus-1", From: "worker-0", Step: "replace",
		Started: time.Date(2026, 5, 16, 5, 4, 10, 0, time.UTC), Detail: "Waiting for pod prometheus-1 to get a node and new volumes.",
	}, {
		Workload: workload("alertmanager"), Pod: "alertmanager-1", From: "worker-0", Step: "finish",
		Started: time.Date(2026, 5, 15, 10, 0, 0, 0, time.UTC), Ended: time.Date(2026, 5, 15, 10, 31, 3, 0, time.UTC),
		Failed: true, Detail: "Gave up moving pod alertmanager-1.",
	}}
	if moves, err := Moves(contents); err != nil || !cmp.Equal(want, moves) {
		t.Errorf("error %v, difference %s", err, cmp.Diff(want, moves))
	}
}

func TestDamagedJournals(t *testing.T) {
	for old, damaged := range map[string]string{
		`"step":"replace"`:                  `"step":"dance"`,
		`"pod":"prometheus-1"`:              `"pod":""`,
		`"replicas":2`:                      `"replicas":"two"`,
		`"ended":"2026-05-15T10:31:03Z",`:   ``,
		`"drop":[{"namespace":"monitoring"`: `"drop":[{"namespace":"other"`,
		`}]}`:                               ``,
	} {
		if moves, err := Moves(state.Contents{"journal.v1": strings.Replace(sample(t), old, damaged, 1)}); err == nil || moves != nil {
			t.Errorf("with %s for %s: moves %v, error %v", damaged, old, moves, err)
		}
	}
}
