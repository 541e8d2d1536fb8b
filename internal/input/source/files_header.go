package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source/dump"
)

const (
	headerGroup   = "holdpoint.io"
	headerVersion = "v1"
	headerKind    = "Snapshot"
)

// Header is the first item of a file from `holdpoint snapshot`. It says what
// the objects cannot: when they were read, and which kinds could be.
type Header struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	// A snapshot of a dump that records no time has NewestEvent for TakenAt.
	TakenAt     time.Time `json:"takenAt,omitzero"`
	NewestEvent time.Time `json:"newestEvent,omitzero"`
	// Namespaces is empty for all.
	Namespaces []string                        `json:"namespaces,omitempty"`
	Coverage   map[cluster.Kind]HeaderCoverage `json:"coverage"`
	// Fields has the paths that were kept for the definitions' sake, for Pods and for
	// each custom kind that has an object here. It is nil in older snapshots.
	Fields map[cluster.Kind][]string `json:"fields,omitempty"`
	// UnreadFiles are those that were passed over in the dump that this is of.
	UnreadFiles []string `json:"unreadFiles,omitempty"`
}

// HeaderCoverage is a cluster.KindCoverage as it is stored.
type HeaderCoverage struct {
	Availability cluster.Availability `json:"availability"`
	Cause        string               `json:"cause,omitempty"`
}

// NewHeader returns a header of the current version.
func NewHeader(origin cluster.Origin) Header {
	header := Header{
		TypeMeta:    metav1.TypeMeta{APIVersion: headerGroup + "/" + headerVersion, Kind: headerKind},
		ObjectMeta:  metav1.ObjectMeta{Name: "snapshot"},
		TakenAt:     origin.RecordedAt.UTC().Truncate(time.Second),
		Namespaces:  origin.Namespaces,
		UnreadFiles: origin.UnreadFiles,
		Coverage:    map[cluster.Kind]HeaderCoverage{},
	}
	if header.TakenAt.IsZero() {
		header.NewestEvent = origin.NewestEvent
	}
	for kind, c := range origin.Coverage {
		header.Coverage[storedName(kind)] = HeaderCoverage(c)
	}
	return header
}

// storedName leaves the API group out of a built-in kind, as the format always has.
func storedName(kind cluster.Kind) cluster.Kind {
	if kind.IsCustom() && kind != cluster.KindStorageClass {
		return kind
	}
	return cluster.Kind(kind.Name())
}

// coverageOf also looks a kind up without its API group, which the first
// release left out of every kind.
func (h *Header) coverageOf(kind cluster.Kind) (HeaderCoverage, bool) {
	coverage, ok := h.Coverage[kind]
	if !ok {
		coverage, ok = h.Coverage[cluster.Kind(kind.Name())]
	}
	return coverage, ok
}

func isHeader(gvk schema.GroupVersionKind) bool {
	return gvk.Group == headerGroup && gvk.Kind == headerKind
}

func decodeHeader(o dump.Object) (Header, error) {
	var header Header
	if o.GVK.Version != headerVersion {
		return header, fmt.Errorf("this snapshot has format %s, and this Holdpoint reads %s; use a newer Holdpoint", o.GVK.Version, headerVersion)
	}
	if err := json.Unmarshal(o.JSON, &header); err != nil {
		return header, fmt.Errorf("the snapshot's header is damaged; take it again: %s", cluster.DescribeDecodeError(err))
	}
	if len(header.Coverage) == 0 {
		return header, errors.New("the snapshot's header lacks its coverage; take it again")
	}
	for kind, coverage := range header.Coverage {
		if precedence(coverage.Availability) < 0 {
			return header, fmt.Errorf("the snapshot gives %s the unknown availability %q; use a newer Holdpoint", kind, coverage.Availability)
		}
	}
	return header, nil
}

// precedence ranks what snapshots say of one kind. Each may be of another
// namespace, so one that could not read the kind outranks one that could.
func precedence(a cluster.Availability) int {
	if a.Broken() {
		return 3
	}
	return slices.Index([]cluster.Availability{cluster.NotProvided, cluster.NotInstalled, cluster.Synced}, a)
}

func recordedCoverage(headers []Header, kind cluster.Kind) cluster.KindCoverage {
	coverage := cluster.KindCoverage{Availability: cluster.NotProvided}
	for _, header := range headers {
		if c, ok := header.coverageOf(kind); ok && precedence(c.Availability) >= precedence(coverage.Availability) {
			coverage = cluster.KindCoverage(c)
		}
	}
	return coverage
}

// recordedNamespaces returns those that the snapshots were limited to, or nil.
func recordedNamespaces(headers []Header) []string {
	var namespaces []string
	for _, header := range headers {
		if len(header.Namespaces) == 0 {
			return nil
		}
		namespaces = append(namespaces, header.Namespaces...)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}
