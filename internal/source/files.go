package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/source/dump"
)

// FileOptions configures ReadFiles. The zero value reads everything.
type FileOptions struct {
	Scope Scope
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Progress, if set, is called about once a mebibyte.
	Progress func(dump.Progress)
	// Observe, if set, is given each record with the JSON that it was made from,
	// which is valid only for the call. A later record of the same object
	// supersedes it; a nil one withdraws it.
	Observe func(at cluster.Ref, record cluster.Record, object []byte) error
}

// ReadFiles makes a Snapshot of the objects in files, folders and archives.
// Of an object that appears more than once, the newest copy counts.
func ReadFiles(ctx context.Context, paths []string, opts FileOptions) (*cluster.Snapshot, error) {
	f := &files{FileOptions: opts, kinds: map[schema.GroupKind]*fileKind{}}
	for _, kind := range Kinds(opts.Scope) {
		f.kinds[kind.GroupKind()] = &fileKind{Kind: kind, selections: opts.Scope.Selections(kind), copies: map[digest]*objectCopy{}}
	}
	summary, err := dump.Read(ctx, paths, dump.Options{Want: f.wants, Stdin: opts.Stdin, Progress: opts.Progress}, f.add)
	if err != nil {
		return nil, err
	}
	if err := f.checkRacks(); err != nil {
		return nil, err
	}
	return cluster.NewSnapshot(f.origin(summary), f.records()), nil
}

// files gathers the records of one ReadFiles.
type files struct {
	FileOptions
	kinds  map[schema.GroupKind]*fileKind
	copies []*objectCopy
	// headers are those of the snapshots in the input; headed is the file of the last.
	headers     []Header
	headed      string
	newestEvent time.Time
}

type fileKind struct {
	Kind
	selections []Selection
	copies     map[digest]*objectCopy
	// dumped is set by an object outside any snapshot.
	dumped bool
}

// digest stands for an object's namespace and name in a quarter of their memory.
type digest [16]byte

func digestOf(id dump.Identity) digest {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q", id.Namespace, id.Name))
	return digest(sum[:])
}

// objectCopy is the newest copy of an object so far.
type objectCopy struct {
	// record is nil for an object that no check cares about, which still
	// supersedes its older copies.
	record  cluster.Record
	version version
	// snapshot counts from 1 the snapshot that the copy is from, if any.
	snapshot int
}

func (f *files) wants(gvk schema.GroupVersionKind) bool {
	return f.kinds[gvk.GroupKind()] != nil || isHeader(gvk)
}

func (f *files) add(o dump.Object) error {
	if isHeader(o.GVK) {
		header, err := decodeHeader(o)
		f.headers, f.headed = append(f.headers, header), o.File
		return err
	}
	kind := f.kinds[o.GVK.GroupKind()]
	offered := objectCopy{version: versionOf(o.Identity)}
	if o.File == f.headed {
		offered.snapshot = len(f.headers)
	} else {
		kind.dumped = true
	}
	f.newestEvent = cluster.Latest(f.newestEvent, newestEvent(o.JSON))
	// An object with only a generateName has not been created.
	if o.Name == "" || !kind.selects(o) {
		return nil
	}
	return f.keepNewest(kind, o, offered)
}

func (f *files) keepNewest(kind *fileKind, o dump.Object, offered objectCopy) error {
	at := digestOf(o.Identity)
	kept := kind.copies[at]
	if kept == nil {
		kept = &objectCopy{}
		kind.copies[at], f.copies = kept, append(f.copies, kept)
	} else if f.older(offered, *kept) {
		return nil
	}
	*kept = offered
	kept.record = kind.FromJSON(o.JSON)
	if m, ok := kept.record.(*cluster.Malformed); ok {
		m.Namespace, m.Name = o.Namespace, o.Name // Decoding may have stopped short of them.
	}
	if f.Observe == nil {
		return nil
	}
	return f.Observe(cluster.Ref{Namespace: o.Namespace, Kind: kind.Name, Name: o.Name}, kept.record, o.JSON)
}

// checkRacks refuses to compare racks that were not hashed with the same key,
// since they would always seem to differ.
func (f *files) checkRacks() error {
	snapshots := map[types.UID]int{}
	for _, kept := range f.copies {
		set, ok := kept.record.(*cluster.StatefulSet)
		if !ok || set.Owner().System != cluster.Cassandra {
			continue
		}
		if other, seen := snapshots[set.Owner().UID]; seen && other != kept.snapshot {
			return fmt.Errorf("the racks of %s %s/%s come partly from a snapshot and partly from another file, and cannot be compared; pass only the newer of the two",
				set.Owner().Kind, set.Namespace, set.Owner().Name)
		}
		snapshots[set.Owner().UID] = kept.snapshot
	}
	return nil
}

// selects does to an object in a file what the API server would do to a list.
func (k *fileKind) selects(o dump.Object) bool {
	return len(k.selections) == 0 || slices.ContainsFunc(k.selections, func(s Selection) bool {
		return (s.Namespace == "" || s.Namespace == o.Namespace) && (s.Name == "" || s.Name == o.Name) &&
			(s.LabelSelector == "" || hasLabels(o.JSON, s.LabelSelector))
	})
}

func hasLabels(object []byte, selector string) bool {
	var partial metav1.PartialObjectMetadata
	parsed, err := labels.Parse(selector)
	return err == nil && json.Unmarshal(object, &partial) == nil && parsed.Matches(labels.Set(partial.Labels))
}

func (f *files) records() []cluster.Record {
	records := make([]cluster.Record, 0, len(f.copies))
	for _, kept := range f.copies {
		if kept.record != nil {
			records = append(records, kept.record)
		}
	}
	return records
}

func (f *files) origin(summary dump.Summary) cluster.Origin {
	origin := cluster.Origin{
		Coverage:    cluster.Coverage{},
		Namespaces:  f.Scope.Namespaces,
		FromFiles:   true,
		RecordedAt:  summary.GatheredAt,
		NewestEvent: f.newestEvent,
	}
	for groupKind, kind := range f.kinds {
		coverage := recordedCoverage(f.headers, kind.Name)
		if kind.dumped || summary.Listed[groupKind] {
			coverage = cluster.KindCoverage{Availability: cluster.Synced}
		}
		origin.Coverage[kind.Name] = coverage
	}
	for _, header := range f.headers {
		origin.RecordedAt = cluster.Latest(origin.RecordedAt, header.TakenAt.UTC())
		origin.NewestEvent = cluster.Latest(origin.NewestEvent, header.NewestEvent.UTC())
	}
	if len(origin.Namespaces) == 0 {
		origin.Namespaces = recordedNamespaces(f.headers)
	}
	return origin
}

// version orders the copies of an object. A manifest that never met an API
// server has none, and so yields to any copy that did.
type version struct {
	created, generation int64
	resource            uint64
}

func versionOf(id dump.Identity) version {
	v := version{generation: id.Generation}
	if created, err := time.Parse(time.RFC3339, id.CreationTimestamp); err == nil {
		v.created = created.Unix()
	}
	v.resource, _ = strconv.ParseUint(id.ResourceVersion, 10, 64)
	return v
}

// older looks at creation first, since a restore from backup makes the object
// anew under resource versions that start over.
func (f *files) older(a, b objectCopy) bool {
	return cmp.Or(
		cmp.Compare(a.version.created, b.version.created), cmp.Compare(a.version.resource, b.version.resource),
		cmp.Compare(a.version.generation, b.version.generation), f.takenAt(a).Compare(f.takenAt(b)),
	) < 0
}

// takenAt returns the time of the snapshot that holds a copy, or zero.
func (f *files) takenAt(c objectCopy) time.Time {
	if c.snapshot == 0 {
		return time.Time{}
	}
	return f.headers[c.snapshot-1].TakenAt
}
