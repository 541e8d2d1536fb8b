// Package allowlist says which fields of each kind the checks read. A snapshot
// keeps no others, and a wrong type in another does not spoil an object, so a
// snapshot is judged as its source is.
package allowlist

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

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
func (a Allowlist) Has(kind cluster.Kind) bool { return a.maskOf(kind) != nil }

func (a Allowlist) maskOf(kind cluster.Kind) mask {
	if a.catalog.ReadsByConvention(kind) {
		return ownerMask()
	}
	return a.masks[kind]
}

// Keep returns the allowed fields of a decoded object, whose values it shares.
// It keeps everything of a kind that it does not know.
func (a Allowlist) Keep(kind cluster.Kind, object map[string]any) map[string]any {
	kept, _ := a.maskOf(kind).apply(object).(map[string]any)
	switch kind {
	case cluster.KindPod:
		a.keepAnnotations(object, kept, labelsOf(object))
		annotate(kept, systems.SignsAnnotation, a.catalog.HelperSigns(labelsOf(object), keptSigns(object), func() *corev1.PodSpec { return podSpecOf(object) }))
	case cluster.KindStatefulSet:
		template := field(object, "spec", "template")
		a.keepAnnotations(object, kept, labelsOf(template))
		a.keepAnnotations(template, field(kept, "spec", "template"), labelsOf(template))
		annotate(kept, systems.SignsAnnotation, cmp.Or(keptSigns(object), strings.Join(systems.SignsOf(podSpecOf(template)), ",")))
	default:
		if a.catalog.ReadsByConvention(kind) {
			return KeepOfOwner(object)
		}
	}
	return kept
}

// keepAnnotations copies the annotations that the definitions read of pods with these labels.
func (a Allowlist) keepAnnotations(from, to map[string]any, labels cluster.Labels) {
	for key, value := range a.catalog.KeptAnnotations(texts(field(from, "metadata", "annotations")), labels) {
		annotationsOf(to)[key] = value
	}
}

func annotationsOf(object map[string]any) map[string]any {
	metadata := field(object, "metadata")
	if field(metadata, "annotations") == nil {
		metadata["annotations"] = map[string]any{}
	}
	return field(metadata, "annotations")
}

// annotate does nothing for an empty value, and for an object without metadata.
func annotate(object map[string]any, key, value string) {
	if value != "" && field(object, "metadata") != nil {
		annotationsOf(object)[key] = value
	}
}

func keptSigns(object map[string]any) string {
	return texts(field(object, "metadata", "annotations"))[systems.SignsAnnotation]
}

// podSpecOf returns as much of the spec of a pod or a template as can be read.
func podSpecOf(object map[string]any) *corev1.PodSpec {
	spec := &corev1.PodSpec{}
	text, _ := json.Marshal(object["spec"]) // It was decoded from JSON.
	_ = json.Unmarshal(text, spec)          // A field of the wrong type is left empty.
	return spec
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

// KeepOfOwner is Keep for a kind whose status is read by convention.
func KeepOfOwner(object map[string]any) map[string]any {
	kept, _ := ownerMask().apply(object).(map[string]any)
	// A field that should hold a word can hold an object, with anything in it.
	maps.DeleteFunc(field(kept, "status"), func(key string, value any) bool {
		_, isText := value.(string)
		return !isText && key != "conditions"
	})
	return kept
}
