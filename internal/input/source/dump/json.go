package dump

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// jsonDocument takes the items of a JSON list one at a time.
type jsonDocument struct {
	*document
	decoder *json.Decoder
	input   *lender
}

// lender lets a decoder read ahead without consuming what follows its document. It
// also bounds the size of a value, and knows the line that the decoder is on.
type lender struct {
	in *bufio.Reader
	// lent is the latest read, which is still in the buffer. It begins at offset, on line.
	lent          []byte
	offset, limit int64
	line          int
}

func (l *lender) Read(p []byte) (int, error) {
	if l.consume(l.offset + int64(len(l.lent))); l.offset > l.limit {
		return 0, errTooLarge
	}
	if _, err := l.in.Peek(1); err != nil {
		return 0, err
	}
	l.lent, _ = l.in.Peek(min(len(p), l.in.Buffered())) // So much is there.
	return copy(p, l.lent), nil
}

// consume moves on to an offset within what was last lent, and returns its line.
func (l *lender) consume(offset int64) int {
	used := l.lent[:max(offset-l.offset, 0)]
	l.line, l.offset, l.lent = l.line+bytes.Count(used, []byte("\n")), l.offset+int64(len(used)), l.lent[len(used):]
	_, _ = l.in.Discard(len(used)) // It is in the buffer.
	return l.line
}

func (t *text) readJSON() error {
	d := &jsonDocument{document: t.newDocument(t.here()), input: &lender{in: t.in, line: t.line, limit: maxObjectBytes}}
	defer d.waiting.close()
	d.hasEnd, d.decoder = true, json.NewDecoder(d.input)
	err := d.read()
	t.line = d.input.consume(d.decoder.InputOffset())
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the JSON that starts on line %d never ends: %w", d.start.Line, errCutShort)
	}
	if _, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
		return at(d.position(d.lineOfFault()), fmt.Errorf("invalid JSON: %w; if the file is truncated or was wrapped, save it again", err))
	}
	return err
}

// lineOfFault reads the value again, as a Decoder does not say where in the input it has stopped.
func (d *jsonDocument) lineOfFault() int {
	unread, _ := io.ReadAll(d.decoder.Buffered()) // It is in memory.
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(unread, new(present))); ok {
		unread = unread[max(bad.Offset-1, 0):]
	}
	return d.input.consume(d.input.offset+int64(len(d.input.lent))) - bytes.Count(unread, []byte("\n"))
}

func (d *jsonDocument) read() error {
	open, err := d.decoder.Token()
	if err != nil {
		return err
	}
	if open == json.Delim('[') {
		d.listed = true
		if err := d.readItems(); err != nil {
			return err
		}
		return d.finishSequence()
	}
	rest, size := map[string]json.RawMessage{}, 0
	for d.decoder.More() {
		token, err := d.decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string) // The decoder takes no other key.
		if key == "items" {
			err = d.readList(rest)
		} else {
			rest[key], _, err = d.readValue()
		}
		if size += len(key) + len(rest[key]); size > maxObjectBytes {
			return at(d.start, errTooLarge)
		}
		if err != nil {
			return err
		}
	}
	if _, err := d.decoder.Token(); err != nil {
		return err
	}
	return d.finish(encodeMembers(rest))
}

func encodeMembers(members map[string]json.RawMessage) []byte {
	data, _ := json.Marshal(members) // Each was decoded from JSON.
	return data
}

// readList streams the items. Of a value that is no array, it keeps only that much.
func (d *jsonDocument) readList(rest map[string]json.RawMessage) error {
	switch open, err := d.decoder.Token(); {
	case err != nil, open == nil:
		return err
	case open == json.Delim('['):
		d.openItems(readHead(encodeMembers(rest)))
		return d.readItems()
	case open == json.Delim('{'):
		for d.decoder.More() {
			if _, err := d.decoder.Token(); err != nil {
				return err
			}
			if _, _, err := d.readValue(); err != nil {
				return err
			}
		}
		_, err = d.decoder.Token()
		rest["items"] = json.RawMessage("{}")
		return err
	}
	rest["items"] = json.RawMessage("{}")
	return nil
}

func (d *jsonDocument) readItems() error {
	for d.decoder.More() {
		value, line, err := d.readValue()
		if err != nil {
			return err
		}
		// The indentation is most of what kubectl prints, and the value is read several times more.
		var compact bytes.Buffer
		_ = json.Compact(&compact, value) // The decoder has checked it.
		if err := d.item(compact.Bytes(), line); err != nil {
			return err
		}
	}
	_, err := d.decoder.Token()
	return err
}

// readValue also returns the line on which the value begins.
func (d *jsonDocument) readValue() (value json.RawMessage, line int, err error) {
	start := d.position(d.input.consume(d.decoder.InputOffset()))
	d.input.limit = d.decoder.InputOffset() + maxObjectBytes
	if err = d.decoder.Decode(&value); errors.Is(err, errTooLarge) || len(value) > maxObjectBytes {
		return nil, 0, at(start, errTooLarge)
	} else if err != nil {
		return nil, 0, err
	}
	return value, d.input.consume(d.decoder.InputOffset()) - bytes.Count(value, []byte("\n")), nil
}
