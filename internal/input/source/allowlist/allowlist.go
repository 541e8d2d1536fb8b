// Package allowlist says which fields of each kind the checks read. A snapshot
// keeps no others, and a wrong type in another does not spoil an object, so a
// snapshot is judged as its source is.
package allowlist

import (
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// Allowlist holds the fields of every kind.
type Allowlist struct {
	masks   map[cluster.Kind]mask
	catalog *systems.Catalog
}

// New returns the Allowlist of the built-in kinds and of some definitions' resources.
func New(catalog *systems.Catalog) Allowlist { return Allowlist{masks(catalog), catalog} }

// Has reports whether the Allowlist knows a kind.
func (a Allowlist) Has(kind cluster.Kind) bool { return a.masks[kind] != nil }

// Keep returns the allowed fields of a decoded object, whose values it shares.
// It keeps everything of a kind that it does not know.
func (a Allowlist) Keep(kind cluster.Kind, object map[string]any) map[string]any {
	kept, _ := a.masks[kind].apply(object).(map[string]any)
	switch kind {
	case cluster.KindPod:
		a.keepAnnotations(object, kept, labelsOf(object))
	case cluster.KindStatefulSet:
		template := field(object, "spec", "template")
		a.keepAnnotations(object, kept, labelsOf(template))
		a.keepAnnotations(template, field(kept, "spec", "template"), labelsOf(template))
	default:
	}
	return kept
}

// keepAnnotations copies the annotations that the definitions read of pods with these labels.
func (a Allowlist) keepAnnotations(from, to map[string]any, labels cluster.Labels) {
	metadata := field(to, "metadata")
	for key, value := range a.catalog.KeptAnnotations(texts(field(from, "metadata", "annotations")), labels) {
		if field(metadata, "annotations") == nil {
			metadata["annotations"] = map[string]any{}
		}
		field(metadata, "annotations")[key] = value
	}
}

func labelsOf(object map[string]any) cluster.Labels {
	return cluster.NewLabels(texts(field(object, "metadata", "labels")))
}

// field returns the object at a chain of keys, or nil.
func field(object map[string]any, keys ...string) map[string]any {
	for _, key := range keys {
		object, _ = object[key].(map[string]any)
	}
	return object
}

func texts(object map[string]any) map[string]string {
	found := make(map[string]string, len(object))
	for key, value := range object {
		if text, ok := value.(string); ok {
			found[key] = text
		}
	}
	return found
}

// Blank returns a value of the same JSON type that says nothing.
func Blank(value any) any { return mask{}.apply(value) }
