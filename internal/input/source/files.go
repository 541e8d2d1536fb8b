package source

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source/dump"
	"github.com/holdpoint/holdpoint/internal/systems"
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
	f := &files{FileOptions: opts, kinds: map[schema.GroupKind]*fileKind{}, lookalikes: map[string]Kind{}, candidates: map[cluster.Ref]candidate{}}
	read := dump.Options{Want: f.wants, Also: f.mayOwn, Stdin: opts.Stdin, Progress: opts.Progress}
	for _, kind := range Kinds(opts.Scope) {
		read.Resources = append(read.Resources, kind.Resource.GroupResource())
		f.kinds[kind.GroupKind()] = &fileKind{Kind: kind, selections: opts.Scope.Selections(kind), copies: map[digest]*objectCopy{}}
		f.lookalikes[LooksOf(kind.GroupKind())] = kind
	}
	summary, err := dump.Read(ctx, paths, read, f.add)
	if err != nil {
		return nil, err
	}
	if err := f.checkRacks(); err != nil {
		return nil, err
	}
	origin, records := f.origin(summary), f.records()
	owners, err := f.ownersOf(records, origin.Coverage)
	return cluster.NewSnapshot(origin, append(records, owners...)), err
}

// files gathers the records of one ReadFiles.
type files struct {
	FileOptions
	kinds map[schema.GroupKind]*fileKind
	// lookalikes finds a kind that is misspelt, which must not pass for an unrelated one.
	lookalikes map[string]Kind
	copies     []*objectCopy
	// candidates are the custom resources that may turn out to own a workload.
	candidates map[cluster.Ref]candidate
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

func (f *files) wants(gvk schema.GroupVersionKind) bool {
	if f.kinds[gvk.GroupKind()] != nil || isHeader(gvk) {
		return true
	}
	_, misspelt := f.lookalikes[LooksOf(gvk.GroupKind())]
	return misspelt
}

// LooksOf leaves out case, width and punctuation, so that a misspelt kind has the looks of the one that is meant.
func LooksOf(kind schema.GroupKind) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, width.Fold.String(kind.String()))
}

func (f *files) add(o dump.Object) error {
	if isHeader(o.GVK) {
		header, err := decodeHeader(o)
		f.headers, f.headed = append(f.headers, header), o.File
		return err
	}
	kind := f.kinds[o.GVK.GroupKind()]
	if kind == nil {
		meant, isMisspelt := f.lookalikes[LooksOf(o.GVK.GroupKind())]
		if !isMisspelt {
			f.addCandidate(o)
			return nil
		}
		return fmt.Errorf("there is no kind %q in %q; write %s in %s", o.GVK.Kind, o.GVK.GroupVersion(), meant.Name.Name(), meant.Resource.GroupVersion())
	}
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

// checkRacks refuses to compare racks that were not hashed with the same key,
// since they would always seem to differ.
func (f *files) checkRacks() error {
	snapshots := map[types.UID]int{}
	for _, kept := range f.copies {
		set, ok := kept.record.(*cluster.StatefulSet)
		if !ok || f.Scope.Catalog().HookOf(set.Owner().Kind).Model != systems.RacksModel {
			continue
		}
		if other, seen := snapshots[set.Owner().UID]; seen && other != kept.snapshot {
			return fmt.Errorf("the racks of %s %s/%s come partly from a snapshot and partly from another file, and cannot be compared; pass only the newer of the two",
				set.Owner().Kind.Name(), set.Namespace, set.Owner().Name)
		}
		snapshots[set.Owner().UID] = kept.snapshot
	}
	return nil
}

// selects does to an object in a file what the API server would do to a list.
func (k *fileKind) selects(o dump.Object) bool {
	return len(k.selections) == 0 || slices.ContainsFunc(k.selections, func(s Selection) bool {
		return (s.Namespace == "" || s.Namespace == o.Namespace) && (s.Name == "" || s.Name == o.Name) &&
			(s.LabelSelector == "" || hasLabels(o.JSON, s.LabelSelector) ||
				// A watch needs labels, which a renamed chart changes. In a file the key will do.
				(s.LabelSelector == systems.ServerConfigSelector && bytes.Contains(o.JSON, []byte(systems.ServerConfigKey))))
	})
}

func hasLabels(object []byte, selector string) bool {
	var partial struct {
		Metadata struct {
			Labels labels.Set `json:"labels"`
		} `json:"metadata"`
	}
	_ = json.Unmarshal(object, &partial) // A label of the wrong type is for the conversion to report.
	parsed, err := labels.Parse(selector)
	return err == nil && parsed.Matches(partial.Metadata.Labels)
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
		UnreadFiles: summary.Unread,
		NotKept:     fieldsNotKept(f.Scope.Catalog(), f.headers),
	}
	onlySnapshots := true
	for groupKind, kind := range f.kinds {
		if kind.dumped && kind.Namespaced {
			onlySnapshots = false
		}
		coverage := recordedCoverage(f.headers, kind.Name)
		if kind.dumped || summary.Listed[groupKind] {
			coverage = cluster.KindCoverage{Availability: cluster.Synced}
		}
		origin.Coverage[kind.Name] = coverage
	}
	for _, header := range f.headers {
		origin.RecordedAt = cluster.Latest(origin.RecordedAt, header.TakenAt.UTC())
		origin.NewestEvent = cluster.Latest(origin.NewestEvent, header.NewestEvent.UTC())
		origin.UnreadFiles = append(origin.UnreadFiles, header.UnreadFiles...)
		origin.FieldsUnknown = origin.FieldsUnknown || header.Fields == nil
	}
	origin.OnlySnapshots = onlySnapshots
	// A snapshot of one namespace does not limit the dump that it is added to.
	if len(origin.Namespaces) == 0 && onlySnapshots {
		origin.Namespaces = recordedNamespaces(f.headers)
	}
	return origin
}
