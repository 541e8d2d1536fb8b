package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
)

var itemsKey = regexp.MustCompile(`^["']?items["']?\s*:\s*(#.*\s*)?$`)

// yamlDocument cuts a block-style YAML document into pieces by indentation, so
// that the parser, which builds a tree of all it is given, sees one item of a
// list at a time.
type yamlDocument struct {
	*document
	converter converter
	// indent is that of the top-level keys; itemIndent, of the items' dashes.
	indent, itemIndent int
	// firstKey tells where the next document starts if no marker does, as after
	// `kubectl get pods -o yaml >>dump.yaml`.
	firstKey []byte
	sequence bool
	// afterItemsKey is set between "items:" and what follows it.
	afterItemsKey bool
	inItems       bool
	// top gathers top-level keys, and current the item being read.
	top, current piece
	// rest is the top-level keys that have been converted, as a JSON object.
	rest []byte
}

// piece is a run of lines.
type piece struct {
	text []byte
	line int
}

func (t *text) readYAML() error {
	d := &yamlDocument{document: t.newDocument(t.here()), indent: -1}
	defer d.waiting.close()
	for {
		if _, err := d.in.Peek(1); errors.Is(err, io.EOF) {
			return d.end()
		} else if err != nil {
			return err
		}
		line := d.peekLine()
		if d.indent >= 0 && d.endsBefore(line) {
			return d.end()
		}
		if err := d.take(line); err != nil {
			return err
		}
	}
}

func (d *yamlDocument) endsBefore(line []byte) bool {
	if indent := indentOf(line); indent > d.indent {
		return false
	} else if len(d.firstKey) > 0 && bytes.HasPrefix(line[indent:], d.firstKey) {
		return true
	}
	return isMarker(line) || hasPrefix(line, bom) || hasPrefix(line, logsStart) || hasPrefix(line, "{") ||
		failure.Match(line) || table.Match(line)
}

// take adds the next line, of which start is the beginning, to its piece.
func (d *yamlDocument) take(start []byte) error {
	indent := indentOf(start)
	content := start[indent:]
	blank := len(bytes.TrimSpace(content)) == 0 || content[0] == '#'
	if d.indent < 0 {
		d.begin(indent, content)
	}
	switch {
	case blank, d.inItems && indent > d.itemIndent:
	case indent == 0 && chatter.Match(content):
		return d.skipChatter()
	case isDash(content) && (d.afterItemsKey || d.inItems && indent == d.itemIndent):
		if err := d.beginItem(indent); err != nil {
			return err
		}
	case d.inItems && indent > d.indent:
		// Too shallow for the item and too deep for a key: let the parser say so.
	default:
		if err := d.endItems(); err != nil {
			return err
		}
		d.afterItemsKey = indent == d.indent && itemsKey.Match(content)
	}
	return d.appendLine()
}

func (d *yamlDocument) begin(indent int, content []byte) {
	d.indent = indent
	d.sequence = isDash(content)
	d.afterItemsKey = d.sequence
	d.listed = d.listed || d.sequence
	for _, key := range []string{"apiVersion:", "kind:"} {
		if hasPrefix(content, key) {
			d.firstKey = []byte(key)
		}
	}
}

// skipChatter leaves a blank in its place, so that lines keep their numbers.
func (d *yamlDocument) skipChatter() error {
	if p := d.piece(); len(p.text) > 0 {
		p.text = append(p.text, '\n')
	}
	return ignoreEOF(d.skipLine())
}

func (d *yamlDocument) piece() *piece {
	if d.inItems {
		return &d.current
	}
	return &d.top
}

func (d *yamlDocument) appendLine() error {
	p := d.piece()
	if len(p.text) == 0 {
		p.line = d.line
	}
	for {
		part, err := d.in.ReadSlice('\n')
		if p.text = append(p.text, part...); len(p.text) > maxObjectBytes {
			return at(d.position(p.line), errTooLarge)
		}
		if err == nil || errors.Is(err, io.EOF) {
			d.line++
			return nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (d *yamlDocument) beginItem(indent int) error {
	if d.inItems {
		return d.flushItem()
	}
	if err := d.flushTop(); err != nil {
		return err
	}
	if !d.sequence {
		d.openItems(readHead(d.rest))
	}
	d.afterItemsKey, d.inItems, d.itemIndent = false, true, indent
	return nil
}

func (d *yamlDocument) endItems() error {
	if !d.inItems {
		return nil
	}
	d.inItems = false
	return d.flushItem()
}

func (d *yamlDocument) flushItem() error {
	text := d.current.text
	data, err := d.convert(&d.current)
	if err != nil {
		return d.passOver(text, d.itemIndent+len("- "), err)
	}
	return d.item(data[1:len(data)-1], d.current.line) // The piece is a sequence of one.
}

// passOver returns the fault in a piece, unless it is confined to an object of
// a kind that is not wanted, in a file that the user did not name.
func (d *yamlDocument) passOver(text []byte, column int, fault error) error {
	_, end := d.in.Peek(1)
	mayBeCut := end != nil && (d.holdsWanted() || !bytes.HasSuffix(text, []byte("\n")))
	if d.named || mayBeCut || !errors.Is(fault, errSyntax) || !d.isOtherKind(text, column) {
		return fault
	}
	d.found++
	d.summary.SkippedObjects++
	return nil
}

// flushTop adds the keys gathered so far to rest.
func (d *yamlDocument) flushTop() error {
	if len(d.top.text) == 0 {
		return nil
	}
	data, err := d.convert(&d.top)
	switch {
	case err != nil:
		return err
	case len(d.rest) == 0 && !d.sequence:
		d.rest = bytes.Clone(data)
	case len(d.rest) > 2 && len(data) > 2 && d.rest[0] == '{' && data[0] == '{':
		d.rest[len(d.rest)-1] = ','
		d.rest = append(d.rest, data[1:]...)
	default:
		return at(d.position(d.top.line), errors.New("this line follows a list but is no part of it; if the file is truncated, save or copy it again"))
	}
	if len(d.rest) > maxObjectBytes {
		return at(d.start, errTooLarge)
	}
	return nil
}

// convert returns the piece as JSON, and empties it.
func (d *yamlDocument) convert(p *piece) ([]byte, error) {
	data, line, err := d.converter.toJSON(p.text)
	p.text = p.text[:0]
	if err == nil {
		return data, nil
	}
	if _, end := d.in.Peek(1); end != nil && errors.Is(err, errSyntax) {
		err = fmt.Errorf("%w; if the file is truncated, save or copy it again", err)
	}
	return nil, at(d.position(min(p.line+max(line, 1)-1, d.line-1)), err)
}

func (d *yamlDocument) end() error {
	if err := d.endItems(); err != nil {
		return err
	}
	text := d.top.text
	if err := d.flushTop(); err != nil {
		if d.hasItems || d.sequence {
			return err
		}
		return d.passOver(text, d.indent, err)
	}
	switch {
	case d.sequence:
		return d.finishSequence()
	case d.rest[0] == '[':
		return d.finish(append(append([]byte(`{"kind":"List","items":`), d.rest...), '}'))
	case d.rest[0] == '"' && d.found > d.foundBefore:
		return at(d.start, errors.New("this is text, not an object; if the file is truncated, save or copy it again"))
	}
	return d.finish(d.rest)
}

func indentOf(line []byte) int {
	n := 0
	for n < len(line) && line[n] == ' ' {
		n++
	}
	return n
}

func isDash(content []byte) bool {
	return hasPrefix(content, "-") && (len(content) == 1 || isSpace(content[1]))
}
