package systems

import (
	"errors"
	"maps"
	"slices"
	"strings"
)

// PrimaryInStatus finds the primaries of a product that labels no pod as one.
type PrimaryInStatus struct {
	// Members is an object in the resource that has an entry for each pod, by its name.
	Members Path `yaml:"members"`
	// A primary is a pod whose entry has a Field with the value Is.
	Field string `yaml:"field"`
	Is    string `yaml:"is"`
}

// Validate refuses a rule that lacks a part.
func (p *PrimaryInStatus) Validate() error {
	if !p.Members.IsSet() || p.Field == "" || p.Is == "" {
		return errors.New("primaryInStatus needs members, field and is")
	}
	return nil
}

// read keeps the names of the primaries, with spaces between them.
func (p *PrimaryInStatus) read() read {
	return read{p.Members, "an object with an entry for each pod", func(value any) (string, bool) {
		members, isObject := value.(map[string]any)
		primaries := slices.DeleteFunc(slices.Sorted(maps.Keys(members)), func(pod string) bool {
			entry, _ := members[pod].(map[string]any)
			return entry[p.Field] != p.Is
		})
		return strings.Join(primaries, " "), isObject
	}}
}

// Names reports whether a resource says that a pod is a primary. The rule and
// the record may be nil.
func (p *PrimaryInStatus) Names(record *Record, pod string) bool {
	if p == nil || record == nil {
		return false
	}
	return slices.ContainsFunc(record.values[p.Members.text], func(primaries string) bool {
		return slices.Contains(strings.Fields(primaries), pod)
	})
}
