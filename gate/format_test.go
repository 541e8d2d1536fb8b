package gate

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/holdpoint/holdpoint/internal/input/state"
)

func TestGateOfFormat1Opens(t *testing.T) {
	text, err := os.ReadFile("testdata/gate.v1.json")
	if err != nil {
		t.Fatal(err)
	}
	sample := strings.TrimSpace(string(text))
	var stored latch
	if err := state.Decode(state.Contents{"gate.v1": sample}, state.GateKey, &stored); err != nil {
		t.Fatal(err)
	}
	cleared := time.Date(2026, 5, 16, 5, 4, 10, 0, time.UTC)
	if !stored.Closed || !stored.Unexplained || !stored.Cleared.Equal(cleared) || len(stored.Causes) != 1 {
		t.Errorf("read as %+v", stored)
	}
	if written, err := json.Marshal(stored); err != nil || string(written) != sample {
		t.Errorf("written back as %s, %v", written, err)
	}
}
