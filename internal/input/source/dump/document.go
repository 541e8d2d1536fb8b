package dump

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// head is the little that must be known of a value to route it.
type head struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Identity
		GenerateName string `json:"generateName"`
		Continue     string `json:"continue"`
		Remaining    int64  `json:"remainingItemCount"`
	} `json:"metadata"`
	Items   json.RawMessage `json:"items"`
	Spec    present         `json:"spec"`
	Error   present         `json:"error"`
	Status  shortString     `json:"status"`
	Message shortString     `json:"message"`
}

// shortString decodes a field that is a string in a Status and large elsewhere.
type shortString string

func (s *shortString) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

// present decodes a field of which it only matters that it is there.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

func (h head) gvk() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(h.APIVersion, h.Kind)
}

// isList tells a list from an object whose kind happens to end in "List".
func (h head) isList() bool { return strings.HasSuffix(h.Kind, "List") && h.Metadata.Name == "" }

// readHead leaves fields of the wrong type empty, for the caller to miss.
func readHead(data []byte) head {
	var h head
	_ = json.Unmarshal(data, &h)
	return h
}

// document routes one top-level value. The items of a list arrive one by one,
// and the rest of it at the end, because kubectl writes a list's kind last.
type document struct {
	*text
	start Position
	// typed is the kind of the items, if the list named it before them.
	typed schema.GroupVersionKind
	// waiting holds the items that have no kind until the list names it.
	waiting spool
	// hasItems is set once a list opens; objects counts its items that look like one.
	hasItems bool
	objects  int
	// hasEnd is set for JSON, which is known to be whole once it has ended.
	hasEnd bool
	// wantedAtStart is the reader's count when the document began.
	wantedAtStart int
}

func (t *text) newDocument(start Position) *document {
	return &document{text: t, start: start, wantedAtStart: t.wanted}
}

// openItems takes what is known of the list before its items.
func (d *document) openItems(before head) {
	d.hasItems, d.listed = true, true
	d.typed = itemKind(before)
}

func itemKind(list head) schema.GroupVersionKind {
	if !list.isList() || list.Kind == "List" || list.APIVersion == "" {
		return schema.GroupVersionKind{}
	}
	return list.gvk().GroupVersion().WithKind(strings.TrimSuffix(list.Kind, "List"))
}

func (d *document) item(data []byte, line int) error {
	pos, h := d.position(line), readHead(data)
	switch {
	case h.Kind != "" && h.APIVersion != "":
		d.objects++
		if h.isList() {
			return d.newDocument(pos).finish(data)
		}
		return d.object(h.gvk(), h, data, pos)
	case h.Metadata.Name == "" && h.APIVersion == "" && d.objects == 0 && d.typed.Empty():
		return nil // Other JSON has "items" too.
	case string(data) == "null":
		return nil
	}
	d.objects++
	if !d.typed.Empty() {
		return d.object(d.typed, h, data, pos)
	}
	return d.setAside(data, line)
}

// finish takes the document without the items that were streamed.
func (d *document) finish(data []byte) error {
	defer d.waiting.close()
	switch h := readHead(data); {
	case h.isList():
		return d.finishList(h)
	case h.Kind == "Table" && h.gvk().Group == "meta.k8s.io":
		return at(d.start, errTable)
	case h.Kind == "Status" && h.Status == "Failure":
		return at(d.start, fmt.Errorf("the API server sent an error in place of objects; mend that and save them again: %s", h.Message))
	case d.objects > 0 && h.Metadata.Name == "" && d.hasEnd:
		return at(d.start, errKindless)
	case d.objects > 0 && h.Metadata.Name == "":
		return at(d.lastLine(), fmt.Errorf("the list that starts on line %d ends without its kind: %w", d.start.Line, errCutShort))
	case h.Metadata.Name == "" && isOnlyABeginning(data):
		return at(d.start, errCutShort)
	case h.Kind != "" && h.APIVersion != "":
		return d.object(h.gvk(), h, data, d.start)
	case d.isFragment(h):
		return at(d.start, errors.New("this object lacks its apiVersion or kind; if the file is truncated, save or copy it again"))
	case !d.named && (bool(h.Error) || hasPrefix(data, `"`)):
		return at(d.start, errNoObjects)
	}
	return nil
}

// isOnlyABeginning reports whether a document has no keys but those that come
// before an object's name or a list's first item.
func isOnlyABeginning(data []byte) bool {
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &fields) != nil || fields["apiVersion"] == nil && fields["kind"] == nil {
		return false
	}
	for _, key := range []string{"apiVersion", "kind", "items"} {
		delete(fields, key)
	}
	return len(fields) == 0
}

// isFragment tells a piece of an object from other YAML or JSON in a folder,
// such as OpenShift's install-config, which has an apiVersion and a name.
func (d *document) isFragment(h head) bool {
	hasName, hasVersion, hasKind := h.Metadata.Name != "", h.APIVersion != "", h.Kind != ""
	switch amongObjects := d.named || d.found > d.foundBefore; {
	case amongObjects:
		return hasName || hasVersion || hasKind
	case hasVersion:
		return d.hasItems || hasName && bool(h.Spec)
	}
	return hasName && hasKind
}

// lastLine is the line on which the document ended.
func (d *document) lastLine() Position { return d.position(max(d.start.Line, d.line-1)) }

// finishSequence ends a bare array of objects, as `jq .items` prints.
func (d *document) finishSequence() error {
	return d.replay(schema.GroupVersionKind{})
}

func (d *document) finishList(list head) error {
	d.found++
	d.typed = itemKind(list)
	// These items were not streamed: the list is nested, or in flow style.
	if hasPrefix(list.Items, "[") {
		var items []json.RawMessage
		if err := json.Unmarshal(list.Items, &items); err != nil {
			return at(d.start, err)
		}
		for _, item := range items {
			if err := d.item(item, d.start.Line); err != nil {
				return err
			}
		}
	} else if len(list.Items) > 0 && string(list.Items) != "null" {
		return at(d.start, errors.New("the items of this list are not a sequence"))
	}
	isTyped, continues := !d.typed.Empty(), list.Metadata.Continue != ""
	if isTyped && !continues {
		d.summary.Listed[d.typed.GroupKind()] = true
	}
	if isTyped && d.wants(d.typed) {
		d.wanted++
	}
	if d.wanted > d.wantedAtStart {
		d.pages = append(d.pages, page{
			Position: d.start, version: listVersion{d.typed.GroupKind(), list.Metadata.ResourceVersion},
			items: int64(d.objects), continues: continues, remaining: list.Metadata.Remaining,
		})
	}
	return d.replay(d.typed)
}

func (d *document) object(gvk schema.GroupVersionKind, h head, data []byte, pos Position) error {
	d.found++
	switch {
	case gvk.Empty():
		return at(pos, errKindless)
	case !d.wants(gvk) && d.opts.Also != nil && d.opts.Also(gvk):
		return at(pos, d.visit(Object{GVK: gvk, Identity: h.Metadata.Identity, JSON: data, Position: pos, Template: d.template}))
	case !d.wants(gvk):
		d.summary.SkippedObjects++
		return nil
	}
	d.wanted++
	if h.Metadata.Name == "" && h.Metadata.GenerateName == "" {
		return at(pos, fmt.Errorf("this %s has no name; if the file is truncated, save or copy it again", gvk.Kind))
	}
	d.summary.Objects++
	return at(pos, d.visit(Object{GVK: gvk, Identity: h.Metadata.Identity, JSON: data, Position: pos, Template: d.template}))
}

// waitingItem precedes each item in the spool.
type waitingItem struct{ Line, Size int64 }

func (d *document) setAside(data []byte, line int) error {
	if err := binary.Write(&d.waiting, binary.LittleEndian, waitingItem{int64(line), int64(len(data))}); err != nil {
		return err
	}
	_, err := d.waiting.Write(data)
	return err
}

// replay hands over the items that waited for their kind.
func (d *document) replay(gvk schema.GroupVersionKind) error {
	content, err := d.waiting.content()
	if err != nil || content.Size() == 0 {
		return err
	}
	in := bufio.NewReader(content)
	var data []byte
	for {
		var item waitingItem
		if err := binary.Read(in, binary.LittleEndian, &item); err != nil {
			return ignoreEOF(err)
		}
		data = slices.Grow(data[:0], int(item.Size))[:item.Size]
		if _, err := io.ReadFull(in, data); err != nil {
			return err
		}
		if err := d.meter.cancelled(); err != nil {
			return err
		}
		if err := d.object(gvk, readHead(data), data, d.position(int(item.Line))); err != nil {
			return err
		}
	}
}
