package source

import (
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// FieldsKept returns, for a snapshot's header, the fields that it keeps of some
// kinds for the definitions' sake. A snapshot of a snapshot has no more than that had.
func FieldsKept(catalog *systems.Catalog, origin cluster.Origin, has func(cluster.Kind) bool) map[cluster.Kind][]string {
	if origin.FieldsUnknown {
		return nil
	}
	kept := map[cluster.Kind][]string{cluster.KindPod: {}}
	for _, definition := range catalog.All {
		for kind, paths := range definition.FieldsRead() {
			if has(kind) {
				wasLost := func(path string) bool {
					return slices.Contains(origin.NotKept[definition.Name], describeField(kind, path))
				}
				kept[kind] = append(kept[kind], slices.DeleteFunc(paths, wasLost)...)
			}
		}
	}
	for kind, paths := range kept {
		slices.Sort(paths)
		kept[kind] = slices.Compact(paths)
	}
	return kept
}

func describeField(kind cluster.Kind, path string) string { return path + " of a " + kind.Name() }

// fieldsNotKept returns, by definition, what it reads and a snapshot has left out.
func fieldsNotKept(catalog *systems.Catalog, headers []Header) map[string][]string {
	var notKept map[string][]string
	for _, definition := range catalog.All {
		var lacking []string
		for kind, paths := range definition.FieldsRead() {
			for _, path := range paths {
				if slices.ContainsFunc(headers, func(h Header) bool { return h.leftOut(kind, path) }) {
					lacking = append(lacking, describeField(kind, path))
				}
			}
		}
		if lacking == nil {
			continue
		}
		if notKept == nil {
			notKept = map[string][]string{}
		}
		notKept[definition.Name] = slices.Sorted(slices.Values(lacking))
	}
	return notKept
}

// leftOut is false of a kind that the snapshot has no object of.
func (h *Header) leftOut(kind cluster.Kind, path string) bool {
	kept, hasKind := h.Fields[kind]
	return hasKind && !slices.ContainsFunc(kept, func(whole string) bool { return strings.HasPrefix(path+".", whole+".") })
}
