package snapshot

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/imageconfig"
	"github.com/holdpoint/holdpoint/internal/operators/casskop"
	"github.com/holdpoint/holdpoint/internal/operators/cassoperator"
)

// redactor strips objects down to what the checks read.
type redactor struct {
	masks map[cluster.Kind]mask
	// key is never written down, so that a hash gives no means to try guesses.
	key string
}

func newRedactor() redactor { return redactor{masks: masks(), key: rand.Text()} }

func (r redactor) redact(meta *cluster.Meta, data []byte) (map[string]any, error) {
	m, known := r.masks[meta.Kind]
	if !known {
		return nil, fmt.Errorf("no rule says what may be kept of a %s", meta.Kind)
	}
	var original map[string]any
	if err := kjson.Unmarshal(data, &original); err != nil {
		return nil, err
	}
	kept := object(m.apply(original))
	if metadata := object(kept["metadata"]); len(object(metadata["annotations"])) == 0 {
		delete(metadata, "annotations")
	}
	switch {
	case meta.Kind == cluster.KindConfigMap:
		dropComments(object(kept["data"]))
	case meta.Kind == cluster.KindCassandraCluster:
		r.hasher(string(meta.UID)).hideRackConfigs(kept)
	case meta.Kind == cluster.KindStatefulSet && meta.Owner().System == cluster.Cassandra:
		if template := object(object(original["spec"])["template"]); template != nil {
			spec := object(kept["spec"])
			spec["template"] = r.hasher(string(meta.Owner().UID)).hideTemplate(template, object(spec["template"]))
		}
	}
	return kept, nil
}

// dropComments rewrites an ImageConfig, if it parses, without them.
func dropComments(data map[string]any) {
	if text, ok := data[imageconfig.Key].(string); ok {
		if plain, err := yaml.YAMLToJSON([]byte(text)); err == nil {
			data[imageconfig.Key] = string(plain)
		}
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

// hasher hides values that must still compare equal within one Cassandra
// cluster. Each cluster has its own, or a tenant could test a guess at a
// neighbour's password by setting it in a cluster of theirs.
type hasher struct{ key []byte }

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

func (h hasher) hideRackConfigs(resource map[string]any) {
	for _, datacenter := range list(object(object(resource["spec"])["topology"])["dc"]) {
		for _, rack := range list(object(datacenter)["rack"]) {
			switch config := object(rack)["config"]; {
			case len(object(config)) > 0:
				text, _ := json.Marshal(config) // It was decoded from JSON.
				object(rack)["config"] = map[string]any{"digest": h.hash(string(text))}
			case config != nil:
				object(rack)["config"] = mask{}.apply(config)
			}
		}
	}
}

// hideTemplate serves the comparison of racks, which looks at every field: what
// the mask did not keep is hashed instead of dropped.
func (h hasher) hideTemplate(template, kept map[string]any) any {
	for _, container := range list(object(template["spec"])["initContainers"]) {
		for _, variable := range list(object(container)["env"]) {
			if value, ok := object(variable)["value"].(string); ok && object(variable)["name"] == casskop.ConfigVariable {
				object(variable)["value"] = casskop.WithoutSeeds(value)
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
			case staysPlain(value, name):
				hidden[name] = field
			case hasFreeKeys(name) && object(field) != nil:
				hidden[name] = h.hideValues(object(field))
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
	}
	return value
}

// hasFreeKeys reports whether a field is a map whose keys are the user's, and so
// say nothing of what may stay plain.
func hasFreeKeys(field string) bool {
	return field == "annotations" || field == "volumeAttributes" || field == "options" || field == "userAnnotations"
}

func (h hasher) hideValues(fields map[string]any) map[string]any {
	hidden := make(map[string]any, len(fields))
	for name, field := range fields {
		hidden[name] = h.hide(field, nil)
	}
	return hidden
}

// staysPlain reports whether a field of a template must survive: findings name
// variables and mounts, and a quantity or a time has to parse.
func staysPlain(parent map[string]any, field string) bool {
	switch field {
	case "name", "sizeLimit", "divisor", "creationTimestamp", "resources":
		return true
	case "value":
		return parent["name"] == cassoperator.VersionVariable
	}
	return false
}
