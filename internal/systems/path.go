package systems

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/util/jsonpath"
)

// Path is a JSONPath as kubectl takes it, such as .spec.replicas. Its braces
// are optional.
type Path struct {
	text string
	// reads has the chain of keys to each field that the path looks at.
	reads [][]string
	// objects has the chain of keys to each value that the path takes for an object.
	objects [][]string
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) error {
	p.text = strings.TrimSuffix(strings.TrimPrefix(string(text), "{"), "}")
	parser, err := jsonpath.Parse("", p.template())
	if err == nil {
		p.reads, err = fieldsRead(nil, parser.Root.Nodes)
		p.objects = objectsOnTheWay(parser.Root.Nodes)
	}
	if err != nil {
		return fmt.Errorf("%q is not a JSONPath such as .spec.replicas: %w", text, err)
	}
	return nil
}

// IsSet reports whether a path was given.
func (p Path) IsSet() bool { return p.text != "" }

// String returns the path as the name of a field.
func (p Path) String() string { return strings.TrimPrefix(p.text, ".") }

var ofCondition = regexp.MustCompile(`^status\.conditions\[\?\(@\.type=="(.*)"\)\]\.(\w+)$`)

// Describe returns the path as the subject of a sentence.
func (p Path) Describe() string {
	return ofCondition.ReplaceAllString(strings.ReplaceAll(p.String(), `\.`, "."), "the $2 of condition $1")
}

// keys returns the chain of keys to the field that the path ends at.
func (p Path) keys() []string { return p.reads[len(p.reads)-1] }

func (p Path) template() string { return "{" + p.text + "}" }

// fieldsRead refuses what would keep a snapshot from knowing which fields to keep.
func fieldsRead(from []string, nodes []jsonpath.Node) ([][]string, error) {
	var reads [][]string
	keys := slices.Clone(from)
	for _, node := range nodes {
		switch node := node.(type) {
		case *jsonpath.ListNode:
			if len(nodes) > 1 {
				return nil, fmt.Errorf("it holds %d paths", len(nodes))
			}
			return fieldsRead(keys, node.Nodes)
		case *jsonpath.FieldNode:
			keys = append(keys, node.Value)
		case *jsonpath.WildcardNode:
			keys = append(keys, AnyKey)
		case *jsonpath.ArrayNode:
		case *jsonpath.FilterNode:
			tested, err := fieldsTested(keys, node)
			if err != nil {
				return nil, err
			}
			reads = append(reads, tested...)
		default:
			return nil, fmt.Errorf("only fields, *, [*], indexes and filters can be used, not %s", node.Type())
		}
	}
	if len(keys) == 0 || slices.Contains(keys, "") {
		return nil, errors.New("it names no field")
	}
	return append(reads, keys), nil
}

// find returns the values at the path in a decoded object, without the nulls.
// A list there gives its elements.
func (p Path) find(object map[string]any) ([]any, error) {
	// A JSONPath keeps state as it runs, and objects are read concurrently.
	finder := jsonpath.New("").AllowMissingKeys(true)
	if err := finder.Parse(p.template()); err != nil {
		return nil, err
	}
	for _, keys := range p.objects {
		if isListAt(object, keys) {
			return nil, fmt.Errorf("%s should be an object", strings.Join(keys, "."))
		}
	}
	results, err := finder.FindResults(object)
	if err != nil {
		// The library's message quotes values, which may be secret.
		return nil, fmt.Errorf("%s cannot be read, as a field on the way has another type, or a list is too short", p)
	}
	var values []any
	for _, result := range slices.Concat(results...) {
		if list, isList := result.Interface().([]any); isList {
			values = append(values, list...)
		} else {
			values = append(values, result.Interface())
		}
	}
	return slices.DeleteFunc(values, func(value any) bool { return value == nil }), nil
}

// dropNulls removes the fields that are null, on which JSONPath's filters fail.
func dropNulls(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			dropNulls(element)
		}
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { return field == nil })
		for _, field := range value {
			dropNulls(field)
		}
	}
}

// Fields is a tree of the keys of an object. A nil tree stands for a whole
// value, and the tree of a list applies to each element.
type Fields map[string]Fields

// AnyKey stands in Fields for every key of an object.
const AnyKey = "*"

func fieldsOf(paths []Path) Fields {
	fields := Fields{}
	for _, path := range paths {
		for _, keys := range path.reads {
			fields.add(keys)
		}
	}
	return fields
}

func (f Fields) add(keys []string) {
	key, rest := keys[0], keys[1:]
	inner, known := f[key]
	switch {
	case len(rest) == 0:
		f[key] = nil
	case !known:
		f[key] = Fields{}
		f[key].add(rest)
	case inner != nil:
		inner.add(rest)
	}
}

// checkShape finds a single value where the paths go on into an object.
// JSONPath takes that for an absent field, which could pass for good news.
func (f Fields) checkShape(at string, value any) error {
	if f == nil {
		return nil
	}
	switch value := value.(type) {
	case nil:
	case []any:
		for _, element := range value {
			if err := f.checkShape(at, element); err != nil {
				return err
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			for _, inner := range []Fields{f[key], f[AnyKey]} {
				if err := inner.checkShape(strings.TrimPrefix(at+"."+key, "."), value[key]); err != nil {
					return err
				}
			}
		}
	default:
		return fmt.Errorf("%s should be an object or a list of objects", at)
	}
	return nil
}
