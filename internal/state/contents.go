package state

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The keys that this release reads and writes. A new format gets a new key.
const (
	ClocksKey  = "clocks.v1"
	GateKey    = "gate.v1"
	JournalKey = "journal.v1"
	WaiversKey = "waivers.v1"
)

// Contents is a ConfigMap's data. It must not be changed.
type Contents map[string]string

// Decode reads the JSON under a key, leaving into as it is if the key is
// absent. After an error the key must be neither trusted nor written.
func Decode[T any](contents Contents, key string, into *T) error {
	family, _, _ := strings.Cut(key, ".")
	for _, other := range slices.Sorted(maps.Keys(contents)) {
		if other != key && strings.HasPrefix(other, family+".v") {
			return fmt.Errorf("key %s is from a newer Holdpoint, which this one must not overwrite; run that release, or remove the key", other)
		}
	}
	if contents[key] == "" {
		return nil
	}
	var decoded T
	if err := json.Unmarshal([]byte(contents[key]), &decoded); err != nil {
		return fmt.Errorf("key %s is corrupt (%w); remove the key to start afresh", key, err)
	}
	*into = decoded
	return nil
}
