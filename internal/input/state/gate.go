package state

import (
	"errors"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// CheckGate returns an error unless GateKey is absent, or says in this release's
// format whether the gate is closed. It has the fields of package gate's latch.
func CheckGate(contents Contents) error {
	var stored struct {
		Closed      *bool                `json:"closed"`
		Causes      []v1.Key             `json:"causes"`
		MaskedSince map[string]time.Time `json:"maskedSince"`
		Unexplained bool                 `json:"unexplained"`
		Cleared     time.Time            `json:"cleared"`
	}
	if err := Decode(contents, GateKey, &stored); err != nil {
		return err
	}
	if contents[GateKey] != "" && stored.Closed == nil {
		return Corrupt(GateKey, errors.New("it does not say whether the gate is closed"))
	}
	return nil
}
