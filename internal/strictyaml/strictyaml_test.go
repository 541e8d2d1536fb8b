package strictyaml_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdpoint/holdpoint/internal/strictyaml"
)

type colour string

func (colour) Choices() []colour { return []colour{"red", "green"} }

func (c *colour) UnmarshalText(text []byte) error { return strictyaml.OneOf(c, text, c.Choices()) }

type Size struct {
	Width int8 `yaml:"width"`
}

type box struct {
	Size    `yaml:",inline"`
	Name    string            `yaml:"name"`
	Open    bool              `yaml:"open"`
	Colour  *colour           `yaml:"colour"`
	Notes   map[colour]string `yaml:"notes"`
	Inside  []box             `yaml:"inside"`
	NotRead string
}

func (b *box) Validate() error {
	if b.Width < 0 {
		return errors.New("a box needs a width")
	}
	return nil
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	for text, want := range map[string]box{
		"":                                {},
		"# nothing\n---\n---\n":           {},
		"name: 1.10\nwidth: 3":            {Name: "1.10", Size: Size{3}},
		"name: no\nopen: yes":             {Name: "no", Open: true},
		"name: >\n  two\n  lines\n":       {Name: "two lines"},
		"open:\ninside:":                  {},
		"colour: &c red\nnotes: {*c : x}": {Colour: new(colour("red")), Notes: map[colour]string{"red": "x"}},
		"inside: [&a {name: a}, *a]":      {Inside: []box{{Name: "a"}, {Name: "a"}}},
	} {
		var got box
		err := strictyaml.Unmarshal([]byte(text), &got)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v (-want +got):\n%s", text, err, diff)
		}
	}
}

func TestWhatWouldBeAGuessIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"name: a\nNotRead: b":             `line 2: unknown key "NotRead"; the keys here are colour, inside, name, notes, open, width`,
		"name: a\n\"\": b":                `line 2: unknown key ""`,
		"name: a\nname: b":                `line 2: key "name" is given twice`,
		"notes:\n  red: a\n  'red ': b":   `line 3: key "red" is given twice`,
		"notes:\n  blue: a":               `line 2: "blue" is not one of [red green]`,
		"inside:\n- &a {}\n- <<: *a":      `line 3: merging with << is not supported`,
		"? [a]\n: b":                      "line 1: a key must be a single value",
		"name:":                           "line 1: expected a single value",
		"name: ' '":                       "line 1: expected a single value",
		"name: [a]":                       "line 1: expected a single value",
		"name: {pod}":                     "line 1: expected a single value; put text that begins with { or [ in quotes",
		"name: !canary":                   "line 1: YAML takes !canary for a tag; put text that begins with ! in quotes",
		"colour: ~":                       "line 1: expected a single value",
		"width: 1.5":                      "line 1: expected a whole number",
		"width: 300":                      "line 1: expected a whole number",
		"open: maybe":                     "line 1: expected true or false",
		"inside: {name: a}":               "line 1: expected a list",
		"notes: [a]":                      "line 1: expected a mapping",
		"- name: a":                       "line 1: expected a mapping with any of the keys",
		"inside:\n- name: a\n- width: -1": "line 3: a box needs a width",
		"name: a\n---\nname: b":           "line 3: a second document",
		"name: a\ninside: [\n  {":         "line ",
		"name: \xff":                      "invalid YAML",
		"inside:\n\t- name: a":            "line 2: invalid YAML: a line is indented with a tab",
		"```yaml\nname: a":                "line 1: invalid YAML: a line is indented with a tab, or a value begins with `",
		"name: *absent":                   "invalid YAML",
		"&loop {inside: [*loop]}":         "line 1: the values are nested too deeply",
	} {
		if err := strictyaml.Unmarshal([]byte(text), &box{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestAliasesCannotFillTheMemory(t *testing.T) {
	type lists []lists
	text := []byte("- &a0 []\n")
	for level := range 6 {
		text = fmt.Appendf(text, "- &a%d [%s]\n", level+1, strings.Repeat(fmt.Sprintf("*a%d, ", level), 10))
	}
	if err := strictyaml.Unmarshal(text, &lists{}); err == nil || !strings.Contains(err.Error(), "too many values") {
		t.Errorf("got %v", err)
	}
}

func TestALocatedValueIsCheckedAndKnowsItsLine(t *testing.T) {
	var boxes []strictyaml.Located[box]
	if err := strictyaml.Unmarshal([]byte("- &a {name: a}\n\n- *a"), &boxes); err != nil {
		t.Fatal(err)
	}
	if got := boxes[1].Errorf("%s again", boxes[1].Value.Name).Error(); got != "line 3: a again" {
		t.Errorf("got %s", got)
	}
	if strictyaml.Unmarshal([]byte("- width: -1"), &boxes) == nil {
		t.Error("a box without a width was accepted")
	}
}

func TestASchemaHasTheKeysAndChoicesOfATypeThatHoldsItself(t *testing.T) {
	schema := strictyaml.SchemaOf[strictyaml.Located[box]](func(of reflect.Type, schema *strictyaml.Schema) {
		if of == reflect.TypeFor[int8]() {
			schema.Minimum = new(0)
		}
	})
	keys := schema.Properties
	if len(keys) != 6 || keys["width"].Minimum == nil || !cmp.Equal(keys["notes"].PropertyNames.Enum, []string{"red", "green"}) {
		t.Errorf("got %+v", schema)
	}
}
