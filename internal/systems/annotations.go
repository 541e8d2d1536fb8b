package systems

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// annotationReader is a key that a definition's selectors look up in the
// annotations of its pods.
type annotationReader struct {
	definition *Definition
	annotation string
	// member is set when the annotation is a JSON object, of which this is read.
	member string
}

func (d *Definition) annotationReaders() []annotationReader {
	var readers []annotationReader
	for _, selector := range d.annotationSelectors() {
		for _, requirement := range selector.requirements() {
			reader := annotationReader{definition: d, annotation: requirement.Key()}
			for _, name := range d.JSONAnnotations {
				if member, ok := strings.CutPrefix(requirement.Key(), name+"."); ok {
					reader.annotation, reader.member = name, member
				}
			}
			if !slices.Contains(readers, reader) {
				readers = append(readers, reader)
			}
		}
	}
	return readers
}

func (d *Definition) annotationSelectors() []Selector {
	var selectors []Selector
	for _, down := range d.Down {
		selectors = append(selectors, down.Annotations)
	}
	for i := range d.States {
		for _, test := range d.States[i].tests() {
			if marked := cmp.Or(test.Pod, test.StatefulSet); marked != nil {
				selectors = append(selectors, marked.Annotations)
			}
		}
	}
	return selectors
}

// KeptAnnotations returns the annotations of a pod or a StatefulSet that a
// check reads. Of a JSON object only the members that are read remain, since
// the others can change every few seconds and may be secret.
func (c *Catalog) KeptAnnotations(annotations map[string]string, labels cluster.Labels) map[string]string {
	if len(annotations) == 0 {
		return nil
	}
	kept := ownersAnnotations(annotations)
	for _, key := range platform.PodAnnotations() {
		if value, ok := annotations[key]; ok {
			kept[key] = value
		}
	}
	objects := map[string]map[string]json.RawMessage{}
	for _, reader := range c.annotations {
		text, ok := annotations[reader.annotation]
		switch {
		case !ok || !reader.definition.mayHaveMember(labels):
		case reader.member == "":
			kept[reader.annotation] = text
		default:
			if value, ok := decodeObject(text)[reader.member]; ok {
				if objects[reader.annotation] == nil {
					objects[reader.annotation] = map[string]json.RawMessage{}
				}
				objects[reader.annotation][reader.member] = value
			}
		}
	}
	for annotation, members := range objects {
		text, _ := json.Marshal(members) // They were decoded from JSON.
		kept[annotation] = string(text)
	}
	return kept
}

// ReadAnnotations returns KeptAnnotations as selectors see them.
func (c *Catalog) ReadAnnotations(annotations map[string]string, labels cluster.Labels) cluster.Labels {
	kept := c.KeptAnnotations(annotations, labels)
	if len(kept) == 0 {
		return ""
	}
	for _, reader := range c.annotations {
		if reader.member == "" {
			continue
		}
		if value, ok := decodeObject(kept[reader.annotation])[reader.member]; ok {
			kept[reader.annotation+"."+reader.member] = strings.Trim(string(value), `"`)
		}
	}
	return cluster.NewLabels(kept)
}

func ownersAnnotations(annotations map[string]string) map[string]string {
	kept := map[string]string{}
	for _, key := range []string{cluster.GroupAnnotation, cluster.ToleratesAnnotation, cluster.SettleAnnotation} {
		if value, ok := annotations[key]; ok {
			kept[key] = value
		}
	}
	return kept
}

// decodeObject returns nil for anything but a JSON object, which has no members.
func decodeObject(text string) map[string]json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &members) != nil {
		return nil
	}
	return members
}

// mayHaveMember goes by labels alone, since a pod does not name its StatefulSet's owner.
func (d *Definition) mayHaveMember(labels cluster.Labels) bool {
	return slices.ContainsFunc(d.Members, func(m Members) bool { return m.Selector.Allows(labels) })
}
