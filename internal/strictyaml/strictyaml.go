// Package strictyaml decodes YAML that a person wrote into structs, and refuses
// whatever it would have to guess at. The YAML library's own strict mode gives
// no line for a value that is well typed and wrong, names Go types in its
// errors, and does not list the keys that it would have accepted.
package strictyaml

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdpoint/holdpoint/internal/yamlsyntax"
)

// These stop a small file from growing without bound through aliases.
const (
	maxValues = 200_000
	maxDepth  = 100
)

// validator is a value that checks itself once all of it has been decoded.
type validator interface{ Validate() error }

// Unmarshal decodes the one document in text, and leaves into as it is if there
// is none. Keys are named by yaml tags. A type with an UnmarshalText method
// takes a single value, and one with a Validate method is checked by it. Every
// error begins with its line.
func Unmarshal[T any](text []byte, into *T) error {
	root, err := onlyDocument(text)
	if err != nil || root == nil {
		return err
	}
	d := &decoder{}
	return d.decode(root, reflect.ValueOf(into).Elem())
}

func onlyDocument(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := documents.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err)
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			return nil, errorAt(document.Content[0], errors.New("a second document begins; put everything in one"))
		default:
			root = document.Content[0]
		}
	}
}

func syntaxError(err error) error {
	line, problem := yamlsyntax.Locate(err)
	if line == 0 {
		return fmt.Errorf("invalid YAML: %s", problem)
	}
	return fmt.Errorf("line %d: invalid YAML: %s", line, problem)
}

func errorAt(node *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", node.Line, err)
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

type decoder struct{ values, depth int }

func (d *decoder) decode(node *yaml.Node, into reflect.Value) error {
	d.values++
	if d.values > maxValues {
		return errorAt(node, errors.New("the aliases expand to too many values"))
	}
	d.depth++
	defer func() { d.depth-- }()
	if d.depth > maxDepth {
		return errorAt(node, errors.New("the values are nested too deeply"))
	}
	line := node.Line
	node = resolve(node)
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if wrapper, ok := reflect.TypeAssert[locator](into.Addr()); ok {
		return d.decode(node, wrapper.locate(line))
	}
	if err := d.fill(node, into); err != nil {
		return err
	}
	if checked, ok := reflect.TypeAssert[validator](into.Addr()); ok {
		return errorAt(node, checked.Validate())
	}
	return nil
}

func (d *decoder) fill(node *yaml.Node, into reflect.Value) error {
	if _, ok := reflect.TypeAssert[encoding.TextUnmarshaler](into.Addr()); ok {
		return errorAt(node, fillScalar(node, into))
	}
	switch into.Kind() {
	case reflect.Struct:
		return d.fillStruct(node, into)
	case reflect.Map:
		return d.fillMap(node, into)
	case reflect.Slice:
		return d.fillSlice(node, into)
	default:
		return errorAt(node, fillScalar(node, into))
	}
}

// fillScalar refuses an empty value, which could pass for "any" or "none". Only
// a switch may be left empty, and is then off.
func fillScalar(node *yaml.Node, into reflect.Value) error {
	if into.Kind() == reflect.Bool && isNull(node) {
		return nil
	}
	text := strings.TrimSpace(node.Value)
	switch tag := node.ShortTag(); {
	case node.Style&yaml.FlowStyle != 0:
		return errors.New("expected a single value; put text that begins with { or [ in quotes")
	case text == "" && !strings.HasPrefix(tag, "!!"):
		return fmt.Errorf("YAML takes %s for a tag; put text that begins with ! in quotes", tag)
	case node.Kind != yaml.ScalarNode || isNull(node) || text == "":
		return errors.New("expected a single value")
	}
	if parser, ok := reflect.TypeAssert[encoding.TextUnmarshaler](into.Addr()); ok {
		return parser.UnmarshalText([]byte(text))
	}
	switch into.Kind() {
	case reflect.String:
		into.SetString(text)
	case reflect.Bool:
		if node.Decode(into.Addr().Interface()) != nil {
			return errors.New("expected true or false")
		}
	default:
		// The library would cut 1.5 down to 1.
		if node.ShortTag() != "!!int" || node.Decode(into.Addr().Interface()) != nil {
			return errors.New("expected a whole number")
		}
	}
	return nil
}

func (d *decoder) fillSlice(node *yaml.Node, into reflect.Value) error {
	if isNull(node) {
		return nil
	}
	if node.Kind != yaml.SequenceNode {
		return errorAt(node, errors.New(`expected a list, each item beginning with "- "`))
	}
	into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		if err := d.decode(item, into.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) fillStruct(node *yaml.Node, into reflect.Value) error {
	fields := map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(into.Type()) {
		if key := keyOf(field); key != "" {
			fields[key] = into.FieldByIndex(field.Index)
		}
	}
	known := strings.Join(slices.Sorted(maps.Keys(fields)), ", ")
	return eachPair(node, "a mapping with any of the keys "+known, func(key, value *yaml.Node) error {
		field, ok := fields[key.Value]
		if !ok {
			return errorAt(key, fmt.Errorf("unknown key %q; the keys here are %s", key.Value, known))
		}
		return d.decode(value, field)
	})
}

// keyOf returns the key that a field is read from, or "" if it is not read.
func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
	return key
}

func (d *decoder) fillMap(node *yaml.Node, into reflect.Value) error {
	into.Set(reflect.MakeMap(into.Type()))
	return eachPair(node, "a mapping", func(keyNode, valueNode *yaml.Node) error {
		key := reflect.New(into.Type().Key()).Elem()
		if err := d.decode(keyNode, key); err != nil {
			return err
		}
		value := reflect.New(into.Type().Elem()).Elem()
		err := d.decode(valueNode, value)
		into.SetMapIndex(key, value)
		return err
	})
}

func eachPair(node *yaml.Node, expected string, visit func(key, value *yaml.Node) error) error {
	if isNull(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		return errorAt(node, errors.New("expected "+expected))
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := resolve(pair[0])
		name := strings.TrimSpace(key.Value)
		switch {
		case key.Kind != yaml.ScalarNode:
			return errorAt(pair[0], errors.New("a key must be a single value"))
		case key.ShortTag() == "!!merge":
			return errorAt(pair[0], errors.New("merging with << is not supported; write the keys out"))
		case seen[name]:
			return errorAt(pair[0], fmt.Errorf("key %q is given twice", name))
		}
		seen[name] = true
		if err := visit(key, pair[1]); err != nil {
			return err
		}
	}
	return nil
}

// OneOf is the UnmarshalText of a type that has a few values.
func OneOf[T ~string](into *T, text []byte, choices []T) error {
	*into = T(text)
	if !slices.Contains(choices, *into) {
		return fmt.Errorf("%q is not one of %v", text, choices)
	}
	return nil
}
