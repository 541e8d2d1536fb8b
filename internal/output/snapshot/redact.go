package snapshot

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source/allowlist"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/cassoperator/imageconfig"
)

// redactor strips objects down to what the checks read.
type redactor struct {
	allowed allowlist.Allowlist
	catalog *systems.Catalog
	// key is never written down, so that a hash gives no means to try guesses.
	key string
}

func newRedactor(catalog *systems.Catalog) redactor {
	return redactor{allowed: allowlist.New(catalog), catalog: catalog, key: rand.Text()}
}

func (r redactor) redact(meta *cluster.Meta, data []byte) (map[string]any, error) {
	if !r.allowed.Has(meta.Kind) {
		return nil, fmt.Errorf("no rule says what may be kept of a %s", meta.Kind)
	}
	var original map[string]any
	if err := kjson.Unmarshal(data, &original); err != nil {
		return nil, err
	}
	hook := r.catalog.HookOf(meta.Owner().Kind)
	isRack := meta.Kind == cluster.KindStatefulSet && hook.Model == systems.RacksModel
	var template map[string]any
	var wellFormed bool
	if isRack {
		template, wellFormed = dropUnknownFields(object(object(original["spec"])["template"]))
	}
	if template != nil {
		object(original["spec"])["template"] = template
	}
	kept := r.allowed.Keep(meta.Kind, original)
	metadata := object(kept["metadata"])
	if annotations := object(metadata["annotations"]); annotations != nil && len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	switch {
	case meta.Kind == cluster.KindConfigMap:
		hideImageConfig(object(kept["data"]))
		hideServerConfig(object(kept["data"]))
	case meta.Kind.IsCustom():
		for _, keys := range r.catalog.Hashed(meta.Kind) {
			r.hasher(string(meta.UID)).hideObjects(kept, keys)
		}
	case template != nil:
		h := r.hasher(string(meta.Owner().UID))
		h.hook, h.hidesNumbers = hook, !wellFormed
		spec := object(kept["spec"])
		spec["template"] = h.hideTemplate(template, object(spec["template"]))
	}
	return kept, nil
}

// dropUnknownFields returns a pod template as Kubernetes reads it, so that each
// number in it is a port, a count or the like. A malformed one comes back as it is.
func dropUnknownFields(template map[string]any) (known map[string]any, wellFormed bool) {
	var typed corev1.PodTemplateSpec
	if template == nil || recode(template, &typed) != nil || recode(&typed, &known) != nil {
		return template, false
	}
	return known, true
}

// recode copies a value into another type by way of JSON.
func recode(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return kjson.Unmarshal(data, to)
}

// unparsableImageConfig stands for one that does not parse, in which nothing
// tells an image from a password. It does not parse either.
const unparsableImageConfig = "[left out of the snapshot, since it did not parse"

// hideImageConfig rewrites an ImageConfig with only the keys that choose images.
func hideImageConfig(data map[string]any) {
	text, isText := data[imageconfig.Key].(string)
	if !isText {
		if value, found := data[imageconfig.Key]; found {
			data[imageconfig.Key] = allowlist.Blank(value)
		}
		return
	}
	data[imageconfig.Key] = unparsableImageConfig
	var header metav1.TypeMeta
	var known map[string]any
	config, err := imageconfig.Parse(text)
	if err != nil || yaml.Unmarshal([]byte(text), &header) != nil || recode(config, &known) != nil {
		return
	}
	known["apiVersion"], known["kind"] = header.APIVersion, header.Kind
	rewritten, _ := json.Marshal(known) // It was decoded from JSON.
	data[imageconfig.Key] = string(rewritten)
}

// hideServerConfig keeps only whether the server has a seal, as the rest may hold its credentials.
func hideServerConfig(data map[string]any) {
	if value, found := data[systems.ServerConfigKey]; found {
		text, _ := value.(string)
		data[systems.ServerConfigKey] = systems.ReadServerConfig(cluster.Meta{}, text).Redacted()
	}
}

// object and list are empty for a value of any other type.
func object(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}

func list(value any) []any {
	elements, _ := value.([]any)
	return elements
}

// hasher hides values that must still compare equal within one
// resource. Each resource has its own, or a tenant could test a guess at a
// neighbour's password by setting it in a resource of theirs.
type hasher struct {
	key  []byte
	hook systems.Hook
	// hidesNumbers is set for a malformed template, where a number may stand in
	// place of any text, such as an environment value without its quotes.
	hidesNumbers bool
}

func (r redactor) hasher(owner string) hasher { return hasher{key: []byte(r.key + owner)} }

func (h hasher) hash(text string) string {
	const size = 12
	if text == "" {
		return ""
	}
	mac := hmac.New(sha256.New, h.key)
	mac.Write([]byte(text))
	return fmt.Sprintf("redacted-%x", mac.Sum(nil)[:size])
}

// hideObjects replaces each object at a chain of keys with its digest.
func (h hasher) hideObjects(parent any, keys []string) {
	for _, element := range list(parent) {
		h.hideObjects(element, keys)
	}
	fields := object(parent)
	switch value := fields[keys[0]]; {
	case value == nil:
	case len(keys) > 1:
		h.hideObjects(value, keys[1:])
	case len(object(value)) > 0:
		text, _ := json.Marshal(value) // It was decoded from JSON.
		fields[keys[0]] = map[string]any{"digest": h.hash(string(text))}
	default:
		fields[keys[0]] = allowlist.Blank(value)
	}
}

// hideTemplate serves the comparison of racks, which looks at every field: what
// the mask did not keep is hashed instead of dropped.
func (h hasher) hideTemplate(template, kept map[string]any) any {
	for _, container := range list(object(template["spec"])["initContainers"]) {
		for _, variable := range list(object(container)["env"]) {
			name, _ := object(variable)["name"].(string)
			if value, ok := object(variable)["value"].(string); ok && h.hook.ComparedValue != nil {
				object(variable)["value"] = h.hook.ComparedValue(name, value)
			}
		}
	}
	return h.hide(template, kept)
}

// hide hashes the strings in value that are not in kept, its masked twin.
func (h hasher) hide(value, kept any) any {
	switch value := value.(type) {
	case map[string]any:
		hidden := make(map[string]any, len(value))
		for name, field := range value {
			switch {
			case h.staysPlain(value, name):
				hidden[name] = field
			case hasFreeKeys(name) && object(field) != nil:
				hidden[name] = h.hideValues(object(field), object(object(kept)[name]))
			default:
				hidden[name] = h.hide(field, object(kept)[name])
			}
		}
		return hidden
	case []any:
		hidden, twins := make([]any, len(value)), list(kept)
		for i, element := range value {
			var twin any
			if i < len(twins) {
				twin = twins[i]
			}
			hidden[i] = h.hide(element, twin)
		}
		return hidden
	case string:
		if kept != value {
			return h.hash(value)
		}
	case int64, float64:
		if h.hidesNumbers && kept != value {
			return hideNumber(value)
		}
	}
	return value
}

// hideNumber returns a number that fits the same fields as value, so that a
// template stays malformed, and in the same place.
func hideNumber(value any) any {
	whole, isWhole := value.(int64)
	switch {
	case !isWhole:
		return 0.5
	case whole > math.MaxInt32 || whole < math.MinInt32:
		return int64(math.MaxInt32) + 1
	}
	return 0
}

// hasFreeKeys reports whether a field is a map whose keys are the user's, and so
// say nothing of what may stay plain.
func hasFreeKeys(field string) bool {
	return field == "annotations" || field == "volumeAttributes" || field == "options" || field == "userAnnotations"
}

func (h hasher) hideValues(fields, kept map[string]any) map[string]any {
	hidden := make(map[string]any, len(fields))
	for name, field := range fields {
		hidden[name] = h.hide(field, kept[name])
	}
	return hidden
}

// staysPlain reports whether a field of a template must survive: findings name
// variables and mounts, and a quantity or a time has to parse.
func (h hasher) staysPlain(parent map[string]any, field string) bool {
	switch field {
	case "name", "sizeLimit", "divisor", "creationTimestamp", "resources":
		return true
	case "value":
		return h.hook.PlainVariable != "" && parent["name"] == h.hook.PlainVariable
	}
	return false
}
