package cluster

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// Labels is a label set packed into one string, which takes a fraction of a
// map's memory and holds no pointers for the collector to follow. It
// satisfies apimachinery's labels.Labels.
type Labels string

// A valid label holds no NUL.
const labelSeparator = "\x00"

// NewLabels packs a label map.
func NewLabels(set map[string]string) Labels {
	size := 0
	for key, value := range set {
		size += len(key) + len(value) + 2
	}
	var packed strings.Builder
	packed.Grow(size)
	for _, key := range slices.Sorted(maps.Keys(set)) {
		for _, part := range [...]string{key, set[key]} {
			packed.WriteString(strings.ReplaceAll(part, labelSeparator, ""))
			packed.WriteString(labelSeparator)
		}
	}
	return Labels(packed.String())
}

// All yields the labels in key order.
func (l Labels) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for rest := string(l); rest != ""; {
			var key, value string
			key, rest, _ = strings.Cut(rest, labelSeparator)
			value, rest, _ = strings.Cut(rest, labelSeparator)
			if !yield(key, value) {
				return
			}
		}
	}
}

// Lookup returns a label's value and whether it is set.
func (l Labels) Lookup(key string) (string, bool) {
	for k, value := range l.All() {
		if k == key {
			return value, true
		}
	}
	return "", false
}

// Has reports whether a label is set.
func (l Labels) Has(key string) bool {
	_, ok := l.Lookup(key)
	return ok
}

// Get returns a label's value, or "".
func (l Labels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

// LabelLayers are the label sets of a pod and of what it is made from. The
// first that has a label gives its value.
type LabelLayers [4]Labels

// Lookup returns a label's value and whether it is set.
func (layers LabelLayers) Lookup(key string) (string, bool) {
	for _, layer := range layers {
		if value, ok := layer.Lookup(key); ok {
			return value, true
		}
	}
	return "", false
}

// Has reports whether a label is set.
func (layers LabelLayers) Has(key string) bool {
	_, ok := layers.Lookup(key)
	return ok
}

// Get returns a label's value, or "".
func (layers LabelLayers) Get(key string) string {
	value, _ := layers.Lookup(key)
	return value
}
