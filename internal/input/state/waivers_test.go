package state_test

import (
	"encoding/json"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/state"
)

// The first release has no field for who asked. It shares waivers.v1 with this
// one during a rolling update, and passes over fields that it does not know.
func TestTheFirstReleaseReadsAWaiverThatSaysWhoAsked(t *testing.T) {
	type firstWaiver struct {
		Namespace, Workload, Check, Reason, Why string
		Expires                                 time.Time
	}
	expires := time.Date(2026, 5, 16, 5, 4, 10, 0, time.UTC)
	waiver := v1.Waiver{Namespace: "shop", Workload: "db", Check: "spread", Reason: finding.SingleZone, Why: "moving", By: "on-call", Expires: expires}
	encoded, err := json.Marshal([]v1.Waiver{waiver})
	if err != nil {
		t.Fatal(err)
	}
	contents := state.Contents{"waivers.v1": string(encoded)}

	var first []firstWaiver
	want := firstWaiver{Namespace: "shop", Workload: "db", Check: "spread", Reason: "SingleZone", Why: "moving", Expires: expires}
	if err := state.Decode(contents, "waivers.v1", &first); err != nil || len(first) != 1 || first[0] != want {
		t.Errorf("the first release reads %+v, %v", first, err)
	}
	if current, err := state.Waivers(contents); err != nil || len(current) != 1 || current[0] != waiver {
		t.Errorf("this release reads %+v, %v", current, err)
	}
}
