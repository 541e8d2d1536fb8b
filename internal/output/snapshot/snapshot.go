// Package snapshot writes the objects that the checks read to one redacted
// file, which gives the same findings as the cluster or dump that it is of.
package snapshot

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source"
)

const preface = `# A Holdpoint snapshot; read it with: holdpoint check -f FILE
# It holds names, labels, images, pod addresses and the messages of conditions.
# Environment values, arguments and other configuration are dropped or hashed.
`

// Recorder gathers redacted objects for one file.
type Recorder struct {
	scope    source.Scope
	kinds    map[cluster.Kind]source.Kind
	redactor redactor
	// items holds each object as an item of a YAML list.
	items map[cluster.Ref][]byte
}

// NewRecorder returns an empty Recorder, with a key of its own for hashes.
func NewRecorder(scope source.Scope) *Recorder {
	r := &Recorder{scope: scope, kinds: map[cluster.Kind]source.Kind{}, redactor: newRedactor(scope.Catalog()), items: map[cluster.Ref][]byte{}}
	for _, kind := range source.Kinds(scope) {
		r.kinds[kind.Name] = kind
	}
	return r
}

// Observe redacts and keeps an object, as source.FileOptions.Observe describes.
func (r *Recorder) Observe(at cluster.Ref, record cluster.Record, data []byte) error {
	if record == nil {
		delete(r.items, at)
		return nil
	}
	kept, err := r.redactor.redact(record.Metadata(), data)
	if err == nil {
		// Typed lists leave these out of their items.
		kept["kind"] = at.Kind.Name()
		if kind, isKnown := r.kinds[at.Kind]; isKnown {
			kept["apiVersion"] = kind.Resource.GroupVersion().String()
		}
		r.items[at], err = yaml.Marshal([]map[string]any{kept})
	}
	if err != nil {
		return fmt.Errorf("cannot redact %s %s: %w", at.Kind, at.Name, err)
	}
	return nil
}

// List observes a live cluster. What cannot be read shows in the coverage.
func (r *Recorder) List(ctx context.Context, api *source.API, now func() time.Time) cluster.Origin {
	origin := cluster.Origin{Coverage: cluster.Coverage{}, Namespaces: r.scope.Namespaces}
	owners := source.NewOwners(r.scope)
	list := func(kinds []source.Kind) {
		for _, kind := range kinds {
			origin.Coverage[kind.Name] = api.List(ctx, kind, r.scope, func(object source.Object) error { return r.observeListed(kind, object, owners) })
		}
	}
	list(source.Kinds(r.scope))
	list(owners.Kinds())
	// Afterwards, so that nothing in the file lies in its future.
	origin.RecordedAt = now()
	return origin
}

func (r *Recorder) observeListed(kind source.Kind, object source.Object, owners *source.Owners) error {
	data, err := json.Marshal(object)
	if err != nil {
		return err
	}
	record := kind.FromJSON(data)
	owners.Note(record)
	if _, isKnown := r.kinds[kind.Name]; !isKnown && !owners.Has(record.Metadata()) {
		return nil
	}
	return r.Observe(cluster.Ref{Namespace: object.GetNamespace(), Kind: kind.Name, Name: object.GetName()}, record, data)
}

// Len returns the number of objects kept.
func (r *Recorder) Len() int { return len(r.items) }

// Write writes a List as kubectl would. Its kind comes last, so a copy that is
// cut short is refused.
func (r *Recorder) Write(w io.Writer, origin cluster.Origin) error {
	header, err := r.headerItem(origin)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // It keeps the first error for Flush.
	fmt.Fprintf(out, "%sapiVersion: v1\nitems:\n%s", preface, header)
	byKind := func(a, b cluster.Ref) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), a.Compare(b)) }
	for _, at := range slices.SortedFunc(maps.Keys(r.items), byKind) {
		_, _ = out.Write(r.items[at])
	}
	fmt.Fprint(out, "kind: List\n")
	return out.Flush()
}

func (r *Recorder) headerItem(origin cluster.Origin) ([]byte, error) {
	kinds := sets.New[cluster.Kind]()
	for at := range r.items {
		kinds.Insert(at.Kind)
	}
	header := source.NewHeader(origin)
	header.Fields = source.FieldsKept(r.scope.Catalog(), origin, kinds.Has)
	data, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	var fields map[string]any
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	return yaml.Marshal([]map[string]any{fields})
}
