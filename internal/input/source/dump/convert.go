package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/holdpoint/holdpoint/internal/yamlsyntax"
)

var (
	errSyntax = errors.New("invalid YAML")

	aliasName = regexp.MustCompile(`\*([\w-]+)`)
)

// converter turns the pieces of one YAML document into JSON.
type converter struct {
	block blockWriter
	out   []byte
	// anchors holds the values that earlier pieces named, as JSON. Python's and
	// Ruby's emitters refer from one item of a list to another.
	anchors     map[string][]byte
	anchorBytes int
	// aliased counts the nodes reached through aliases; aliasDepth, the aliases
	// being followed.
	aliased, aliasDepth int
	// line is that of the node being converted.
	line int
}

// toJSON converts one piece. The result is valid until the next call; an error
// comes with its line in the piece.
func (c *converter) toJSON(text []byte) (data []byte, line int, err error) {
	if data, ok := c.block.toJSON(text); ok {
		return data, 0, nil
	}
	return c.parseToJSON(text)
}

func (c *converter) parseToJSON(text []byte) (data []byte, line int, err error) {
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\ufffd"))
	}
	preamble := c.preamble(text)
	added := bytes.Count(preamble, []byte("\n"))
	root, line, err := parse(io.MultiReader(bytes.NewReader(preamble), bytes.NewReader(text)))
	if err != nil {
		return nil, line - added, err
	}
	if added > 0 {
		root.Content = root.Content[preambleNodes(root):]
	}
	c.out, c.aliased, c.aliasDepth = c.out[:0], 0, 0
	if err := c.value(root, 0); err != nil {
		return nil, c.line - added, err
	}
	return c.out, 0, nil
}

func parse(text io.Reader) (root *yaml.Node, line int, err error) {
	var doc, extra yaml.Node
	decoder := yaml.NewDecoder(text)
	if err = decoder.Decode(&doc); err == nil {
		switch err = decoder.Decode(&extra); {
		case errors.Is(err, io.EOF):
			return doc.Content[0], 0, nil
		case err == nil:
			return nil, extra.Line, fmt.Errorf("%w: a document starts within a line; convert the line endings to LF or CRLF", errSyntax)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil, 0, fmt.Errorf("%w: the document is empty", errSyntax)
	}
	line, problem := yamlsyntax.Locate(err)
	return nil, line, fmt.Errorf("%w: %s", errSyntax, problem)
}

// preamble is one more entry for the piece, which defines the earlier anchors
// that it may refer to.
func (c *converter) preamble(text []byte) []byte {
	if len(c.anchors) == 0 {
		return nil
	}
	var definitions []byte
	defined := map[string]bool{}
	for _, match := range aliasName.FindAllSubmatch(text, -1) {
		if name := string(match[1]); c.anchors[name] != nil && !defined[name] {
			defined[name] = true
			definitions = fmt.Appendf(definitions, "&%s %s, ", name, c.anchors[name])
		}
	}
	if definitions == nil {
		return nil
	}
	indent, entry := indentOf(text), "anchors:"
	if isDash(text[indent:]) {
		entry = "-"
	}
	return fmt.Appendf(nil, "%s%s [%s]\n", text[:indent], entry, definitions)
}

func preambleNodes(root *yaml.Node) int {
	if root.Kind == yaml.MappingNode {
		return 2
	}
	return 1
}

func (c *converter) value(n *yaml.Node, depth int) (err error) {
	if err := c.enter(n, depth); err != nil {
		return err
	}
	start := len(c.out)
	switch n.Kind {
	case yaml.AliasNode:
		c.aliasDepth++
		err = c.value(n.Alias, depth+1)
		c.aliasDepth--
	case yaml.MappingNode:
		c.out = append(c.out, '{')
		err = c.members(n, map[string]bool{}, depth)
		c.closeWith('}')
	case yaml.SequenceNode:
		err = c.sequence(n, depth)
	default:
		c.out = appendScalar(c.out, n)
	}
	if err != nil || n.Anchor == "" || c.aliasDepth > 0 {
		return err
	}
	return c.remember(n.Anchor, c.out[start:])
}

// enter enforces the limits at each node.
func (c *converter) enter(n *yaml.Node, depth int) error {
	if c.aliasDepth > 0 {
		c.aliased++
	} else {
		c.line = n.Line
	}
	switch {
	case depth > maxNesting:
		return errTooDeep
	case c.aliased > maxAliasNodes:
		return errAliases
	case len(c.out) > maxObjectBytes:
		return errTooLarge
	}
	return nil
}

func (c *converter) remember(anchor string, value []byte) error {
	if c.anchors == nil {
		c.anchors = map[string][]byte{}
	}
	if c.anchorBytes += len(anchor) + len(value); c.anchorBytes > maxObjectBytes {
		return fmt.Errorf("YAML anchors name more than the limit of %d MiB; save the objects as JSON", maxObjectBytes>>20)
	}
	c.anchors[anchor] = bytes.Clone(value)
	return nil
}

func (c *converter) sequence(n *yaml.Node, depth int) error {
	c.out = append(c.out, '[')
	for _, element := range n.Content {
		if err := c.value(element, depth+1); err != nil {
			return err
		}
		c.out = append(c.out, ',')
	}
	c.closeWith(']')
	return nil
}

// members writes the keys of n that are not taken, then those that it merges in.
func (c *converter) members(n *yaml.Node, taken map[string]bool, depth int) error {
	var merged []*yaml.Node
	inherited := len(taken) > 0
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		if err := c.enter(key, depth); err != nil {
			return err
		}
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		switch {
		case key.Kind != yaml.ScalarNode:
			return fmt.Errorf("%w: a key is not a string; if this is a template, render it first", errSyntax)
		case key.Tag == "!!merge":
			merged = append(merged, value)
			continue
		case taken[key.Value] && inherited:
			continue
		case taken[key.Value]:
			return fmt.Errorf("the key %q appears twice; if these are two objects, put a line of --- between them", key.Value)
		}
		taken[key.Value] = true
		c.out = append(appendString(c.out, key.Value), ':')
		if err := c.value(value, depth+1); err != nil {
			return err
		}
		c.out = append(c.out, ',')
	}
	return c.merge(merged, taken, depth+1)
}

func (c *converter) merge(sources []*yaml.Node, taken map[string]bool, depth int) error {
	for _, source := range sources {
		err := c.enter(source, depth)
		switch {
		case err != nil:
		case source.Kind == yaml.AliasNode:
			c.aliasDepth++
			err = c.merge([]*yaml.Node{source.Alias}, taken, depth+1)
			c.aliasDepth--
		case source.Kind == yaml.SequenceNode:
			err = c.merge(source.Content, taken, depth+1)
		case source.Kind == yaml.MappingNode:
			err = c.members(source, taken, depth)
		default:
			err = fmt.Errorf("%w: only mappings can be merged with <<", errSyntax)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// closeWith ends a collection, in place of the comma after its last element.
func (c *converter) closeWith(closer byte) {
	c.out = append(bytes.TrimSuffix(c.out, []byte(",")), closer)
}

// appendScalar keeps timestamps, and whatever else JSON has no type for, as written.
func appendScalar(out []byte, n *yaml.Node) []byte {
	switch n.Tag {
	case "!!null":
		return append(out, "null"...)
	case "!!bool":
		return strconv.AppendBool(out, strings.EqualFold(n.Value, "true"))
	case "!!int", "!!float":
		if number, ok := jsonNumber(n); ok {
			return append(out, number...)
		}
	}
	return appendString(out, n.Value)
}

func jsonNumber(n *yaml.Node) ([]byte, bool) {
	if i, err := strconv.ParseInt(n.Value, 0, 64); err == nil {
		return strconv.AppendInt(nil, i, 10), true
	}
	var f float64
	if n.Decode(&f) != nil {
		return nil, false
	}
	number, err := json.Marshal(f)
	return number, err == nil
}

// appendString writes a string that is valid in JSON and, for the sake of the
// preamble, in YAML.
func appendString(out []byte, s string) []byte {
	out = append(out, '"')
	from := 0
	for i, r := range s {
		if r >= ' ' && r < 0x7f && r != '"' && r != '\\' || r > 0xffff || r > 0x7f && strconv.IsPrint(r) {
			continue
		}
		out, from = append(out, s[from:i]...), i+utf8.RuneLen(r)
		switch r {
		case '"', '\\':
			out = append(out, '\\', byte(r))
		case '\n':
			out = append(out, `\n`...)
		default:
			out = fmt.Appendf(out, `\u%04x`, r)
		}
	}
	return append(append(out, s[from:]...), '"')
}
