package systems

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// Resource is a namespaced custom resource that Holdpoint watches.
type Resource struct {
	Group string `yaml:"group"`
	// Version is the one that the definition was written for. Whichever version
	// the API server serves is read.
	Version string `yaml:"version"`
	Kind    string `yaml:"kind"`
	Plural  string `yaml:"plural"`
	// Hook names the Go code that reads the resource, if the paths do not.
	Hook HookName `yaml:"hook"`
	// Keep lists what a snapshot keeps beyond the definition's other paths: the
	// fields that the hook reads.
	Keep []Path `yaml:"keep"`
	// Hash lists objects that a snapshot replaces with a digest, because they are
	// compared with one another and may hold secrets.
	Hash []Path `yaml:"hash"`

	// reads are the paths that the rest of the definition applies to the resource.
	reads []read
}

// read is a path and the type of value that is expected there.
type read struct {
	Path
	expected string
	// text returns a value as a Record keeps it, or false for another type.
	text func(value any) (string, bool)
}

// Validate refuses a resource that could not be watched.
func (r *Resource) Validate() error {
	for _, name := range []string{r.Group, r.Version, r.Plural} {
		if len(validation.IsDNS1123Subdomain(name)) > 0 || r.Kind == "" {
			return errors.New("a resource needs the group, version, kind and plural that `kubectl api-resources` lists")
		}
	}
	// Holdpoint reads kinds of these groups in its own way, and a kind can have one reader.
	if r.GroupKind().IsPlatforms() || !strings.Contains(r.Group, ".") {
		return fmt.Errorf("%q is not the API group of a custom resource of an operator, such as db.example.com", r.Group)
	}
	// A few operators write their kind in lower case.
	if !kindName.MatchString(strings.ToUpper(r.Kind)) || r.Kind == r.Plural {
		return fmt.Errorf("%q is not a kind, such as Cluster", r.Kind)
	}
	if slices.ContainsFunc(r.Hash, func(p Path) bool { return slices.Contains(p.keys(), AnyKey) }) {
		return errors.New("a path under hash must name each field, and cannot use .*")
	}
	return nil
}

// GroupKind returns the kind of the resource's records.
func (r *Resource) GroupKind() cluster.Kind { return cluster.KindOf(r.Group, r.Kind) }

// GroupVersionResource returns where the API serves the resource.
func (r *Resource) GroupVersionResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Plural}
}

// Fields returns all of the resource that is read, beside its identity.
func (r *Resource) Fields() Fields { return fieldsOf(slices.Concat(r.Keep, r.Hash, r.paths())) }

func (r *Resource) paths() []Path {
	paths := make([]Path, len(r.reads))
	for i := range r.reads {
		paths[i] = r.reads[i].Path
	}
	return paths
}

// resourceReads lists every path that the definition applies to its resource.
func (d *Definition) resourceReads() []read {
	var reads []read
	for _, group := range d.Groups {
		if group.PrimaryInStatus != nil {
			reads = append(reads, group.PrimaryInStatus.read())
		}
		if group.Desired.IsSet() {
			reads = append(reads, readCount(group.Desired))
		}
	}
	for i := range d.States {
		reads = append(reads, d.States[i].reads()...)
	}
	return reads
}

func readCount(path Path) read { return read{path, "a whole number", countText} }

func readTime(path Path) read { return read{path, "a time in RFC 3339 form", timeText} }

func readText(path Path) read { return read{path, "a text, a number, true or false", scalarText} }

func timeText(value any) (string, bool) {
	text, _ := value.(string)
	_, err := time.Parse(time.RFC3339, text)
	return text, err == nil
}

func scalarText(value any) (string, bool) {
	// An operator may quote a whole log in its status.
	const longest = 2000
	switch value.(type) {
	case string, bool, int64, float64:
		return finding.Truncate(fmt.Sprint(value), longest), true
	}
	return "", false
}

func countText(value any) (string, bool) {
	count, ok := value.(int64)
	return strconv.FormatInt(count, 10), ok && count >= 0 && count <= math.MaxInt32
}

// Record is what is kept of a resource that has no hook: the values at the
// definition's paths.
type Record struct {
	cluster.Meta
	values map[string][]string
}

// Convert reads a resource's JSON. An error names the field at fault.
func (r *Resource) Convert(meta cluster.Meta, data []byte) (cluster.Record, error) {
	if r.Hook != "" {
		return r.Hook.Hook().Convert(meta, data)
	}
	var object map[string]any
	if err := json.Unmarshal(data, &object); err != nil {
		return nil, err
	}
	dropNulls(object)
	if err := fieldsOf(r.paths()).checkShape("", object); err != nil {
		return nil, err
	}
	record := &Record{Meta: meta, values: map[string][]string{}}
	for _, read := range r.reads {
		values, err := read.from(object)
		if err != nil {
			return nil, err
		}
		record.values[read.Path.text] = values
	}
	return record, nil
}

func (r read) from(object map[string]any) ([]string, error) {
	values, err := r.find(object)
	if err != nil {
		return nil, err
	}
	var texts []string
	for _, value := range values {
		text, ok := r.text(value)
		if !ok {
			return nil, fmt.Errorf("%s should be %s", r.Describe(), r.expected)
		}
		texts = append(texts, text)
	}
	// The keys of an object come in any order, which must not look like a change.
	slices.Sort(texts)
	return texts, nil
}

// Values returns the sorted values at a path. A nil Record has none.
func (r *Record) Values(path Path) []string {
	if r == nil {
		return nil
	}
	return r.values[path.text]
}

// Time returns the latest of the times at a path, or zero.
func (r *Record) Time(path Path) time.Time {
	var latest time.Time
	for _, text := range r.Values(path) {
		parsed, _ := time.Parse(time.RFC3339, text) // Convert has checked the form.
		latest = cluster.Latest(latest, parsed.UTC())
	}
	return latest
}

// Sum adds up the numbers at a path. It returns 0 if there are none.
func (r *Record) Sum(path Path) int {
	sum := 0
	for _, text := range r.values[path.text] {
		count, _ := strconv.Atoi(text) // Convert has checked the type.
		sum += count
	}
	return sum
}
