package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"
)

// decoder reads one node. The library's own decoding gives no line for a
// value that is well-typed and wrong, and names Go types in its errors.
type decoder func(*yaml.Node) error

func errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", node.Line, fmt.Errorf(format, args...))
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// fields are the keys that a mapping may have.
type fields map[string]decoder

func (f fields) decode(node *yaml.Node) error {
	if node = resolve(node); isNull(node) {
		return nil
	}
	known := strings.Join(slices.Sorted(maps.Keys(f)), ", ")
	if node.Kind != yaml.MappingNode {
		return errorAt(node, "expected a mapping with any of the keys %s", known)
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		decode, ok := f[key.Value]
		if !ok {
			return errorAt(key, "unknown key %q; the keys here are %s", key.Value, known)
		}
		if seen[key.Value] {
			return errorAt(key, "key %q is given twice", key.Value)
		}
		seen[key.Value] = true
		if err := decode(pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func each(decode decoder) decoder {
	return func(node *yaml.Node) error {
		if node = resolve(node); node.Kind != yaml.SequenceNode && !isNull(node) {
			return errorAt(node, "expected a list, each item beginning with \"- \"")
		}
		for _, item := range node.Content {
			if err := decode(item); err != nil {
				return err
			}
		}
		return nil
	}
}

// scalar refuses an empty value: in a waiver it would match everything.
func scalar(parse func(string) error) decoder {
	return func(node *yaml.Node) error {
		if node = resolve(node); node.Kind != yaml.ScalarNode || isNull(node) || strings.TrimSpace(node.Value) == "" {
			return errorAt(node, "expected a single value")
		}
		if err := parse(strings.TrimSpace(node.Value)); err != nil {
			return errorAt(node, "%w", err)
		}
		return nil
	}
}

func text(into *string) decoder { return valid(into, "", func(string) []string { return nil }) }

func namespace(into *string) decoder { return valid(into, "namespace", validation.IsDNS1123Label) }

func objectName(into *string) decoder { return valid(into, "name", validation.IsDNS1123Subdomain) }

func labelValue(into *string) decoder {
	return valid(into, "label value", validation.IsValidLabelValue)
}

func valid(into *string, what string, problems func(string) []string) decoder {
	return scalar(func(value string) error {
		if *into = value; len(problems(value)) > 0 {
			return fmt.Errorf("%q is not a valid %s", value, what)
		}
		return nil
	})
}

func oneOf[T ~string](into *T, allowed ...T) decoder {
	return scalar(func(value string) error {
		if *into = T(value); !slices.Contains(allowed, *into) {
			return fmt.Errorf("%q is not one of %v", value, allowed)
		}
		return nil
	})
}

func boolean(into *bool) decoder {
	return func(node *yaml.Node) error {
		if node.Decode(into) != nil {
			return errorAt(node, "expected true or false")
		}
		return nil
	}
}

// duration takes both Go's spelling (1.5h) and Prometheus's (1d).
func duration(into **time.Duration) decoder {
	return scalar(func(value string) error {
		d, err := time.ParseDuration(value)
		if err != nil {
			var long model.Duration
			long, err = model.ParseDuration(value)
			d = time.Duration(long)
		}
		if err != nil || d < 0 {
			return fmt.Errorf("%q is not a duration such as 90s, 20m or 2h", value)
		}
		*into = &d
		return nil
	})
}

func timestamp(into *time.Time) decoder {
	return scalar(func(value string) error {
		for _, layout := range []string{time.RFC3339, time.DateOnly} {
			if t, err := time.Parse(layout, value); err == nil {
				*into = t.UTC()
				return nil
			}
		}
		return fmt.Errorf("%q is not a time such as 2027-01-31 or 2027-01-31T18:00:00Z", value)
	})
}
