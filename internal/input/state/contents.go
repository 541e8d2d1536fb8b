package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/finding"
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
			return &keyError{other, errors.New("is from a newer Holdpoint, which this one must not overwrite; run that release, or remove the key")}
		}
	}
	if contents[key] == "" {
		return nil
	}
	var decoded T
	if err := json.Unmarshal([]byte(contents[key]), &decoded); err != nil {
		return Corrupt(key, err)
	}
	*into = decoded
	return nil
}

// keyError is about a key that stays unusable until somebody removes it.
type keyError struct {
	key     string
	problem error
}

func (e *keyError) Error() string { return fmt.Sprintf("key %s %v", e.key, e.problem) }

func (e *keyError) Unwrap() error { return e.problem }

// Corrupt returns the error for a key whose value makes no sense.
func Corrupt(key string, cause error) error {
	return &keyError{key, fmt.Errorf("is corrupt (%w); remove the key to start afresh", cause)}
}

// WithRemedy adds the command that removes an unusable key to an error from
// Decode or Corrupt. It returns any other error as it is.
func WithRemedy(location types.NamespacedName, err error) error {
	unusable, ok := errors.AsType[*keyError](err)
	if !ok {
		return err
	}
	patch := fmt.Sprintf(`{"data":{%q:null}}`, unusable.key)
	return fmt.Errorf("%w: `%s`", err, finding.Command("kubectl", "-n", location.Namespace, "patch", "configmap", location.Name, "-p", patch))
}
