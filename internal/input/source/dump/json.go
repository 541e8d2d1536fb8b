package dump

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// jsonDocument cuts a JSON document into values. It only finds where each one
// ends; encoding/json checks them. A json.Decoder could do neither of the two
// things needed here: bound the size of a value, and know its line.
type jsonDocument struct {
	*document
	value []byte
	// restLines counts the lines that the members read so far span.
	restLines int
}

func (t *text) readJSON() error {
	d := &jsonDocument{document: t.newDocument(t.here())}
	defer d.waiting.close()
	d.hasEnd = true
	err := d.read()
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("the JSON that starts on line %d never ends: %w", d.start.Line, errCutShort)
	}
	return err
}

func (d *jsonDocument) read() error {
	open, err := d.expect("{[")
	if err != nil {
		return err
	}
	if open == '[' {
		d.listed = true
		if err := d.elements(']', d.readItem); err != nil {
			return err
		}
		return d.finishSequence()
	}
	rest := []byte{'{'}
	err = d.elements('}', func() (err error) {
		rest, err = d.readMember(rest)
		return err
	})
	if err != nil {
		return err
	}
	return d.finish(append(rest, '}'))
}

// readMember streams the member if it holds a list's items, or else appends it to rest.
func (d *jsonDocument) readMember(rest []byte) ([]byte, error) {
	if err := d.readValue(); err != nil {
		return nil, err
	}
	key := bytes.Clone(d.value)
	if _, err := d.expect(":"); err != nil {
		return nil, err
	}
	next, err := d.peek()
	if err != nil {
		return nil, err
	}
	if string(key) == `"items"` && next == '[' {
		before, err := readHead(append(rest[:len(rest):len(rest)], '}'), d.start)
		if err != nil {
			return nil, err
		}
		d.openItems(before)
		if _, err := d.expect("["); err != nil {
			return nil, err
		}
		return rest, d.elements(']', d.readItem)
	}
	if len(rest) > 1 {
		rest = append(rest, ',')
	}
	// Keep the lines of rest in step with the file, for the sake of errors.
	if !d.hasItems {
		rest = append(rest, bytes.Repeat([]byte("\n"), d.line-d.start.Line-d.restLines)...)
	}
	if err := d.readValue(); err != nil {
		return nil, err
	}
	d.restLines = d.line - d.start.Line
	if len(rest)+len(d.value) > maxObjectBytes {
		return nil, at(d.start, errTooLarge)
	}
	return append(append(append(rest, key...), ':'), d.value...), nil
}

func (d *jsonDocument) readItem() error {
	line := d.line
	if err := d.readValue(); err != nil {
		return err
	}
	return d.item(d.value, line)
}

// elements calls read at each element of the array or object just opened.
func (d *jsonDocument) elements(closer byte, read func() error) error {
	separators := string([]byte{',', closer})
	for first := true; ; first = false {
		next, err := d.peek()
		if err != nil {
			return err
		}
		if !first || next != closer {
			if err := read(); err != nil {
				return err
			}
		}
		if got, err := d.expect(separators); err != nil || got == closer {
			return err
		}
	}
}

// peek skips white space and returns the byte after it.
func (d *jsonDocument) peek() (byte, error) {
	for {
		c, err := d.in.ReadByte()
		switch {
		case err != nil:
			return 0, err
		case c == '\n':
			d.line++
		case !isSpace(c):
			return c, d.in.UnreadByte()
		}
	}
}

// expect consumes the next byte, which must be one of those allowed.
func (d *jsonDocument) expect(allowed string) (byte, error) {
	c, err := d.peek()
	if err != nil {
		return 0, err
	}
	if bytes.IndexByte([]byte(allowed), c) < 0 {
		return 0, fmt.Errorf("invalid JSON: found %q in place of one of %q", c, allowed)
	}
	return d.in.ReadByte()
}

// readValue copies the next value to d.value, less its indentation, which is
// most of what kubectl prints.
func (d *jsonDocument) readValue() error {
	start := d.here()
	d.value = d.value[:0]
	var scan valueScanner
	for !scan.done {
		if _, err := d.in.Peek(1); err != nil {
			return err
		}
		window, _ := d.in.Peek(d.in.Buffered())
		var used int
		d.value, used = scan.consume(d.value, window)
		d.line = start.Line + scan.lines
		if scan.err != nil {
			return scan.err
		}
		if len(d.value) > maxObjectBytes {
			return at(start, errTooLarge)
		}
		if _, err := d.in.Discard(used); err != nil {
			return err
		}
	}
	if len(d.value) == 0 {
		return errors.New("invalid JSON: a value is missing")
	}
	return nil
}

// valueScanner finds the end of one JSON value across windows of input.
type valueScanner struct {
	depth, lines                int
	inString, escaped, indented bool
	done                        bool
	err                         error
}

// consume appends the value's share of window to out, and says how much that was.
func (s *valueScanner) consume(out, window []byte) ([]byte, int) {
	from := 0
	for i, c := range window {
		if s.indented {
			if c == ' ' || c == '\t' {
				from = i + 1
				continue
			}
			s.indented = false
		}
		switch {
		case s.inString && c == '\n':
			s.err = errors.New("invalid JSON: a string runs past the end of its line; if the file is truncated or was wrapped, save it again")
		case s.escaped:
			s.escaped = false
		case s.inString:
			s.escaped = c == '\\'
			s.inString = c != '"'
			s.done = !s.inString && s.depth == 0
		case c == '"':
			s.inString = true
		case c == '{' || c == '[':
			if s.depth++; s.depth > maxNesting {
				s.err = errTooDeep
			}
		case s.depth == 0 && (c == ',' || c == '}' || c == ']' || isSpace(c)):
			s.done = true
			return append(out, window[from:i]...), i
		case c == '}' || c == ']':
			s.depth--
			s.done = s.depth == 0
		case c == '\n':
			s.lines++
			s.indented = true
			out, from = append(out, window[from:i+1]...), i+1
		}
		if s.done || s.err != nil {
			return append(out, window[from:i+1]...), i + 1
		}
	}
	return append(out, window[from:]...), len(window)
}
