package dump

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// A file that the user names must be whole. One that is met in a folder or an
// archive may be anything, so what its damage means depends on what it held:
//
//   - A wanted kind: the input is refused, since to go on would be to judge
//     half a cluster.
//   - Another kind: the file is passed over, and named in the Summary.
//   - Nobody can tell, as with an empty shop.yaml: it is refused too, unless it is
//     part of a must-gather or a support bundle. Those name each file after its
//     kind, and hold much else that often fails to be collected.

// contents is what a damaged file seems to have held.
type contents int

const (
	unknownKinds contents = iota
	wantedKinds
	otherKinds
)

// damagedFile waits until the whole path has been read, which shows whether it
// is part of a must-gather or a support bundle.
type damagedFile struct {
	file
	contents contents
	fault    error
}

var (
	errBlank     = errors.New("the file is empty, so objects may be missing; save it again, or remove it")
	errNoObjects = errors.New("this is not a Kubernetes object, so objects may be missing; save the file again, or remove it")
)

// deferFault sets aside a fault in a file that was met in a folder or an
// archive. It returns a fault that must end the Read at once.
func (r *reader) deferFault(f file, held contents, fault error) error {
	overLimit := errors.Is(fault, errExpands) || errors.Is(fault, errLayers)
	if fault == nil || f.named || overLimit || r.meter.cancelled() != nil {
		return fault
	}
	if r.isNamedForWanted(f) {
		held = wantedKinds
	}
	r.damaged = append(r.damaged, damagedFile{f, held, fault})
	return nil
}

// settleDamage refuses or names each damaged file of the path just read.
func (r *reader) settleDamage() error {
	for _, d := range r.damaged {
		// Such a file is not named for a wanted kind, and would be if it held one.
		isExtra := d.contents == unknownKinds && r.layout.isCollected(d.file)
		switch {
		case r.layout.hasJSONCopy(d.file):
		case isExtra && errors.Is(d.fault, errKindless): // A support bundle saves some lists this way.
		case isExtra, d.contents == otherKinds:
			r.summary.Unread = append(r.summary.Unread, d.name)
		default:
			return d.fault
		}
	}
	r.damaged = nil
	return nil
}

// isNamedForWanted reports whether a file or its folder bears the name of a
// wanted resource.
func (r *reader) isNamedForWanted(f file) bool {
	return slices.ContainsFunc(r.opts.Resources, f.isNamedFor)
}

// isNamedForOther reports whether a file bears the name of one of Kubernetes' own
// kinds that is not wanted, as events.yaml and secret.json do. Its folder's name
// shows nothing: people keep all sorts in one called deployments.
func (r *reader) isNamedForOther(f file) bool {
	var kinds []schema.GroupVersionKind
	for list := range scheme.Scheme.AllKnownTypes() {
		// The scheme also has types that are no resource, such as Status, and those have no list.
		item, isList := strings.CutSuffix(list.Kind, "List")
		kind := list.GroupVersion().WithKind(item)
		plural, singular := meta.UnsafeGuessKindToResource(kind)
		if isList && item != "" && (spells(f.stem(), plural.GroupResource()) || spells(f.stem(), singular.GroupResource())) {
			kinds = append(kinds, kind)
		}
	}
	return len(kinds) > 0 && !slices.ContainsFunc(kinds, r.wants)
}

var (
	apiVersionKey = regexp.MustCompile(`\bapiVersion["']?\s*:\s*["']?([\w./-]+)["',}\s]`)
	kindKey       = regexp.MustCompile(`\bkind["']?\s*:\s*["']?(\w+)["',}\s]`)
)

// outermostKind returns the least indented kind in a text that does not parse.
// Deeper ones are those of owners and the like.
func outermostKind(text []byte) string {
	kind, column := "", len(text)
	for _, match := range kindKey.FindAllSubmatchIndex(text, -1) {
		if c := match[0] - bytes.LastIndexByte(text[:match[0]], '\n'); c < column {
			kind, column = string(text[match[2]:match[3]]), c
		}
	}
	return kind
}

// versionsOf pairs a kind with each apiVersion in a text.
func versionsOf(kind string, text []byte) []schema.GroupVersionKind {
	var pairs []schema.GroupVersionKind
	for _, match := range apiVersionKey.FindAllSubmatch(text, -1) {
		pairs = append(pairs, schema.FromAPIVersionAndKind(string(match[1]), kind))
	}
	return pairs
}

// contents says what a damaged text held, from what was read of it and from its
// first bytes.
func (t *text) contents(head []byte, fault error) contents {
	kind, isList := strings.CutSuffix(outermostKind(head), "List")
	candidates := versionsOf(kind, head)
	switch {
	case t.holdsWanted():
		return wantedKinds
	case errors.Is(fault, errKindless):
		return unknownKinds
	case kind == "" && t.isNamedForOther(t.file):
		return otherKinds
	case kind == "", candidates == nil:
		return unknownKinds
	case kind == "Status", kind == "Table": // These stand in for objects of any kind.
		return unknownKinds
	case slices.ContainsFunc(candidates, t.wants):
		return wantedKinds
	}
	// A List, like a file of several documents, may go on to a wanted kind.
	resource, _ := meta.UnsafeGuessKindToResource(candidates[0])
	isOneObject := t.documents <= 1 && !t.listed && t.found == t.foundBefore
	isOneTypedList := t.documents <= 1 && isList
	if isOneObject || isOneTypedList || t.isNamedFor(resource.GroupResource()) {
		return otherKinds
	}
	return unknownKinds
}

func (t *text) holdsWanted() bool { return t.wanted > t.wantedBefore }

// isOtherKind reports whether a piece of YAML that does not parse is one whole
// object of a kind that is not wanted. The redactor of support bundles leaves
// such pieces. column is that of the object's keys.
func (t *text) isOtherKind(piece []byte, column int) bool {
	ownKey := regexp.MustCompile(fmt.Sprintf(`(?m)^[ -]{%d}(apiVersion|kind):.*\n`, column))
	keys := ownKey.FindAll(piece, -1)
	header := slices.Concat(keys...)
	kind := outermostKind(header)
	candidates := versionsOf(kind, header)
	isOneObject := len(keys) == 2 && len(candidates) == 1 && kind != "" && !strings.HasSuffix(kind, "List")
	return isOneObject && !t.wants(candidates[0]) && !slices.Contains(piece, 0)
}
