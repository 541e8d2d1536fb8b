package strictyaml

import (
	"encoding"
	"reflect"
	"slices"
)

// Schema is a JSON Schema, with the few keywords of draft 7 that are needed.
type Schema struct {
	Dialect string   `json:"$schema,omitempty"`
	Title   string   `json:"title,omitempty"`
	Comment string   `json:"$comment,omitempty"`
	Type    []string `json:"type,omitempty"`
	Enum    []string `json:"enum,omitempty"`
	// Pattern applies to strings, and Minimum and Maximum to numbers.
	Pattern string `json:"pattern,omitempty"`
	Minimum *int   `json:"minimum,omitempty"`
	Maximum *int   `json:"maximum,omitempty"`

	Items      *Schema            `json:"items,omitempty"`
	Required   []string           `json:"required,omitempty"`
	Properties map[string]*Schema `json:"properties,omitempty"`
	// AdditionalProperties is false, or the *Schema of the other keys' values.
	AdditionalProperties any     `json:"additionalProperties,omitempty"`
	PropertyNames        *Schema `json:"propertyNames,omitempty"`
}

// Require makes keys of an object mandatory.
func (s *Schema) Require(keys ...string) { s.Type, s.Required = []string{"object"}, keys }

// SchemaOf describes what Unmarshal accepts for a T, as far as the types show
// it. A type with a Choices method is an enumeration. refine is given each type
// with its schema, to add what only the type's methods know.
func SchemaOf[T any](refine func(reflect.Type, *Schema)) *Schema {
	return describer{refine: refine}.describe(reflect.TypeFor[T]())
}

type describer struct {
	refine func(reflect.Type, *Schema)
	// within lists the types that enclose the one being described.
	within []reflect.Type
}

func (d describer) describe(t reflect.Type) *Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if wrapper, ok := reflect.TypeAssert[locator](reflect.New(t)); ok {
		t = wrapper.locate(0).Type()
	}
	if slices.Contains(d.within, t) {
		// A type that holds itself is described at its first level only.
		return &Schema{}
	}
	d.within = append(slices.Clip(d.within), t)
	schema := d.shape(t)
	d.refine(t, schema)
	return schema
}

func (d describer) shape(t reflect.Type) *Schema {
	value := reflect.New(t)
	if choices := value.MethodByName("Choices"); choices.IsValid() {
		schema := &Schema{}
		for _, choice := range choices.Call(nil)[0].Seq2() {
			schema.Enum = append(schema.Enum, choice.String())
		}
		return schema
	}
	_, parsesText := reflect.TypeAssert[encoding.TextUnmarshaler](value)
	if parsesText || t.Kind() == reflect.String {
		// Text need not be quoted, so YAML may take it for a number or a switch.
		return &Schema{Type: []string{"string", "number", "boolean"}, Pattern: `\S`}
	}
	switch t.Kind() {
	case reflect.Struct:
		schema := &Schema{Type: []string{"object", "null"}, Properties: map[string]*Schema{}, AdditionalProperties: false}
		for _, field := range reflect.VisibleFields(t) {
			if key := keyOf(field); key != "" {
				schema.Properties[key] = d.describe(field.Type)
			}
		}
		return schema
	case reflect.Map:
		return &Schema{Type: []string{"object", "null"}, PropertyNames: d.describe(t.Key()), AdditionalProperties: d.describe(t.Elem())}
	case reflect.Slice:
		return &Schema{Type: []string{"array", "null"}, Items: d.describe(t.Elem())}
	case reflect.Bool:
		return &Schema{Type: []string{"boolean", "null"}}
	default:
		return &Schema{Type: []string{"integer"}}
	}
}
