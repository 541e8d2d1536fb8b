// Package allowlist says which fields of each kind the checks read. A snapshot
// keeps no others, and a wrong type in another does not spoil an object, so a
// snapshot is judged as its source is.
package allowlist

import "github.com/holdpoint/holdpoint/internal/cluster"

// Allowlist holds the fields of every kind.
type Allowlist struct{ masks map[cluster.Kind]mask }

// New returns the Allowlist.
func New() Allowlist { return Allowlist{masks()} }

// Has reports whether the Allowlist knows a kind.
func (a Allowlist) Has(kind cluster.Kind) bool { return a.masks[kind] != nil }

// Keep returns the allowed fields of a decoded object, whose values it shares.
// It keeps everything of a kind that it does not know.
func (a Allowlist) Keep(kind cluster.Kind, object map[string]any) map[string]any {
	kept, _ := a.masks[kind].apply(object).(map[string]any)
	return kept
}

// Blank returns a value of the same JSON type that says nothing.
func Blank(value any) any { return mask{}.apply(value) }
