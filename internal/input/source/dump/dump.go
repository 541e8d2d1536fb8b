// Package dump streams Kubernetes objects out of the files that people save
// them in: YAML and JSON in every layout that kubectl and the API produce,
// folders, must-gather trees and archives. It holds one object at a time.
package dump

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// The limits sit well above real use: etcd stores at most 1.5 MiB an object,
// and dumps compress about 30 to 1.
const (
	maxObjectBytes = 16 << 20
	maxNesting     = 200
	maxKeys        = 10_000
	// maxAliasNodes bounds the values that YAML aliases add to one object.
	maxAliasNodes = 100_000
	// maxArchiveNesting counts layers: a .tar.gz in a .zip has three.
	maxArchiveNesting = 5
	// maxWindowBytes bounds the memory that xz and zstd data may ask for. It
	// admits `xz -9` and `zstd --long`.
	maxWindowBytes = 128 << 20
	// An input may expand to freeExpansion plus maxExpansionRatio times its size.
	freeExpansion     = 64 << 20
	maxExpansionRatio = 500
)

// ErrTemplate is the fault of a file that has yet to be rendered.
var ErrTemplate = errors.New("this is a template; render it first, as with helm template")

var (
	errTooLarge = fmt.Errorf("an object is larger than the limit of %d MiB; save the objects with `kubectl get -o json` or `-o yaml`", maxObjectBytes>>20)
	errTooDeep  = fmt.Errorf("values are nested deeper than the limit of %d levels", maxNesting)
	errManyKeys = fmt.Errorf("a YAML mapping has more than the limit of %d keys; save the objects as JSON", maxKeys)
	errAliases  = fmt.Errorf("YAML aliases expand beyond the limit of %d values an object; save the objects as JSON", maxAliasNodes)
	errExpands  = fmt.Errorf("the input expands beyond the limit of %d times its size; unpack it and pass the folder", maxExpansionRatio)
	errLayers   = fmt.Errorf("archives are nested deeper than the limit of %d layers; unpack it and pass the folder", maxArchiveNesting)
	errCutShort = errors.New("the file is truncated; save or copy it again")
	errJoined   = errors.New("other data is joined to this archive; pass each file with its own -f")
	errKindless = errors.New("this list or item lacks its apiVersion or kind; save the objects with `kubectl get -o yaml`")
	errTable    = errors.New("this is a kubectl table, which lacks the fields needed; save the objects with `kubectl get -o yaml`")
	errEmpty    = errors.New("no Kubernetes objects found; save some with `holdpoint snapshot` or `kubectl get -o yaml`")
)

// Position is a place in the input. A member of an archive is named
// "archive!member". Line is 0 when the whole file is meant.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	name := finding.Printable(p.File)
	if p.Line == 0 {
		return name
	}
	return fmt.Sprintf("%s:%d", name, p.Line)
}

// Error is a refusal of the input.
type Error struct {
	Position
	Err error
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s: %s", e.Position, finding.Printable(e.Err.Error()))
}
func (e *Error) Unwrap() error { return e.Err }

// Identity is the metadata that tells objects, and copies of one, apart.
type Identity struct {
	Namespace         string `json:"namespace"`
	Name              string `json:"name"`
	UID               string `json:"uid"`
	ResourceVersion   string `json:"resourceVersion"`
	Generation        int64  `json:"generation"`
	CreationTimestamp string `json:"creationTimestamp"`
}

// Object is one Kubernetes object.
type Object struct {
	GVK schema.GroupVersionKind
	Identity
	// JSON is valid only until the callback returns. It lacks apiVersion and
	// kind if the object came from a typed list.
	JSON []byte
	Position
	// Template is the file that Helm says it has rendered the object from, or "".
	Template string
}

// Progress says how far a Read has come.
type Progress struct {
	// Bytes counts the input as stored. Total is 0 when it is not known.
	Bytes, Total int64
	Objects      int
}

// Options configures Read. The zero value wants every kind.
type Options struct {
	// Want selects the kinds that reach the callback.
	Want func(schema.GroupVersionKind) bool
	// Also selects further kinds. They are handed over as they come, and no fault
	// that may hide some of them ends the reading.
	Also func(schema.GroupVersionKind) bool
	// Resources names the same kinds as the API does, which shows from its name
	// that a damaged file held one.
	Resources []schema.GroupResource
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Progress is called about once a mebibyte.
	Progress func(Progress)
}

// Summary is what the input says besides its objects.
type Summary struct {
	// GatheredAt is the last time that a must-gather records, or zero.
	GatheredAt time.Time
	// Listed holds the kinds seen as typed lists. An empty PodList shows that
	// there are no pods, which an empty List does not.
	Listed map[schema.GroupKind]bool
	// Unread names the files that were passed over although they are damaged, or
	// lack the objects that their name promises.
	Unread []string
	// Files counts the files read; SkippedFiles, the logs and other bystanders
	// in folders and archives.
	Files, SkippedFiles int
	// Objects counts those handed over; SkippedObjects, those of other kinds.
	Objects, SkippedObjects int
}

// Read hands each wanted object under paths to visit, in the order of the
// input. It ends with an *Error for an error from visit, or for a fault that may
// hide wanted objects. A path that holds neither an object nor a list is a fault,
// unless it is named for a kind that is not wanted and another path holds some.
func Read(ctx context.Context, paths []string, opts Options, visit func(Object) error) (Summary, error) {
	r := &reader{
		opts:    opts,
		visit:   visit,
		summary: Summary{Listed: map[schema.GroupKind]bool{}},
	}
	r.meter = meter{cancelled: ctx.Err, report: r.reportProgress}
	if opts.Progress != nil {
		r.total = totalSize(paths)
	}
	read := map[string]bool{}
	for _, path := range paths {
		if read[path] {
			continue
		}
		read[path] = true
		if err := r.readPath(path); err != nil {
			return r.summary, err
		}
	}
	if r.found == 0 {
		return r.summary, at(Position{File: strings.Join(paths, ", ")}, errEmpty)
	}
	return r.summary, checkPages(r.pages)
}

// reader is the state of one Read.
type reader struct {
	opts    Options
	visit   func(Object) error
	summary Summary
	meter   meter
	total   int64
	// found counts objects and lists; wanted, those of the wanted kinds.
	found, wanted int
	// pages holds the lists of wanted kinds.
	pages []page
	// layout and damaged are those of the path being read.
	layout  layout
	damaged []damagedFile
}

func (r *reader) wants(gvk schema.GroupVersionKind) bool {
	return r.opts.Want == nil || r.opts.Want(gvk)
}

func (r *reader) reportProgress(stored int64) {
	if r.opts.Progress != nil {
		r.opts.Progress(Progress{Bytes: stored, Total: r.total, Objects: r.summary.Objects})
	}
}

// at places err, unless it has a place already.
func at(pos Position, err error) error {
	if err == nil {
		return nil
	}
	if _, placed := errors.AsType[*Error](err); placed {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	return &Error{Position: pos, Err: err}
}
