package systems

import (
	"maps"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// FieldsRead returns, by kind, the sorted paths of the fields that a definition
// reads and that a snapshot keeps only for its sake.
func (d *Definition) FieldsRead() map[cluster.Kind][]string {
	read := map[cluster.Kind][]string{}
	for _, resource := range d.Resources() {
		read[resource.GroupKind()] = resource.Fields().paths()
	}
	for _, reader := range d.annotationReaders() {
		path := strings.TrimSuffix("metadata.annotations."+reader.annotation+"."+reader.member, ".")
		read[cluster.KindPod] = append(read[cluster.KindPod], path)
	}
	return read
}

func (f Fields) paths() []string {
	var paths []string
	for _, key := range slices.Sorted(maps.Keys(f)) {
		if f[key] == nil {
			paths = append(paths, key)
		}
		for _, inner := range f[key].paths() {
			paths = append(paths, key+"."+inner)
		}
	}
	return paths
}
