package dump

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdpoint/holdpoint/internal/yamlsyntax"
)

var (
	errSyntax = errors.New("invalid YAML")

	templateAction = regexp.MustCompile(`(?m)(^|: |- ) *\{\{`)
	aliasName      = regexp.MustCompile(`\*([\w-]+)`)
)

// converter turns the pieces of one YAML document into JSON.
type converter struct {
	// anchors holds the values that earlier pieces named, as JSON. Python's and
	// Ruby's emitters refer from one item of a list to another.
	anchors     map[string][]byte
	anchorBytes int
}

// toJSON converts one piece. An error comes with its line in the piece.
func (c *converter) toJSON(text []byte) (data []byte, line int, err error) {
	preamble := c.preamble(text)
	root, line, err := parse(io.MultiReader(bytes.NewReader(preamble), bytes.NewReader(text)))
	if err == nil {
		if preamble != nil {
			root.Content = root.Content[preambleNodes(root):]
		}
		data, line, err = c.encode(root)
	}
	if errors.Is(err, errSyntax) && templateAction.Match(text) {
		err = fmt.Errorf("%w: %w", errSyntax, ErrTemplate)
	}
	return data, line - bytes.Count(preamble, []byte("\n")), err
}

func (c *converter) encode(root *yaml.Node) (data []byte, line int, err error) {
	var s survey
	if err := s.visit(root, 0, false); err != nil {
		return nil, s.line, err
	}
	for _, named := range s.anchored {
		if data, line, err = marshal(named); err != nil {
			return nil, line, err
		}
		if c.anchorBytes += len(named.Anchor) + len(data); c.anchorBytes > maxObjectBytes {
			return nil, named.Line, fmt.Errorf("YAML anchors name more than the limit of %d MiB; save the objects as JSON", maxObjectBytes>>20)
		}
		if c.anchors == nil {
			c.anchors = map[string][]byte{}
		}
		c.anchors[named.Anchor] = data
	}
	return marshal(root)
}

func marshal(n *yaml.Node) (data []byte, line int, err error) {
	var value any
	if err := n.Decode(&value); err != nil {
		return nil, n.Line, fmt.Errorf("%w: %w", errSyntax, err)
	}
	data, err = json.Marshal(value)
	return data, n.Line, err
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

// survey holds a piece to the limits before its aliases are expanded, and has
// whatever JSON lacks a type for read as the text that it was written as.
type survey struct {
	line, bytes, aliased int
	anchored             []*yaml.Node
}

func (s *survey) visit(n *yaml.Node, depth int, throughAlias bool) error {
	if s.bytes += len(n.Value); throughAlias {
		s.aliased++
	} else if s.line = n.Line; n.Anchor != "" {
		s.anchored = append(s.anchored, n)
	}
	switch {
	case depth > maxNesting:
		return errTooDeep
	case s.aliased > maxAliasNodes:
		return errAliases
	case s.bytes > maxObjectBytes:
		return errTooLarge
	case n.Kind == yaml.AliasNode:
		return s.visit(n.Alias, depth+1, true)
	case n.Kind == yaml.ScalarNode && !hasJSONType(n):
		n.Tag = "!!str"
	case n.Kind == yaml.MappingNode:
		if err := s.checkKeys(n); err != nil {
			return err
		}
	}
	for _, child := range n.Content {
		if err := s.visit(child, depth+1, throughAlias); err != nil {
			return err
		}
	}
	return nil
}

func hasJSONType(n *yaml.Node) bool {
	isFinite := n.Tag == "!!float" && !strings.ContainsAny(n.Value, "nN")
	return isFinite || n.Tag == "!!null" || n.Tag == "!!bool" || n.Tag == "!!int" || n.Tag == "!!merge"
}

func (s *survey) checkKeys(mapping *yaml.Node) error {
	// The library compares every key with every other.
	if len(mapping.Content) > 2*maxKeys {
		return errManyKeys
	}
	seen := make(map[string]bool, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		key := *cmp.Or(mapping.Content[i].Alias, mapping.Content[i])
		switch {
		case key.Kind != yaml.ScalarNode:
			s.line = key.Line
			return fmt.Errorf("%w: a key is not a string", errSyntax)
		case seen[key.Value]:
			s.line = key.Line
			return fmt.Errorf("the key %q appears twice; if these are two objects, put a line of --- between them", key.Value)
		case key.Tag != "!!merge" && (key.Tag != "!!str" || mapping.Content[i].Alias != nil):
			mapping.Content[i] = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key.Value, Line: key.Line}
		}
		seen[key.Value] = true
	}
	return nil
}
