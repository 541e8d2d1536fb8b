package dump

import (
	"bytes"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// blockWriter converts the plain block style that kubectl prints straight to
// JSON, several times faster than the parser builds its tree. It gives up on
// anything else, valid or not, and leaves that to the parser; FuzzBlockWriter
// holds the two to the same result.
type blockWriter struct {
	out []byte
	// content is what is left of the current line, and indent its column.
	// Past the last line indent is -1.
	content []byte
	indent  int
	// blanks counts the empty lines before the current one.
	blanks int
	rest   []byte
	// keys holds those of the open mappings.
	keys [][]byte
	// scratch holds a scalar being joined from its lines.
	scratch []byte
}

// maxKeyBytes stays under the 1024 that YAML allows a key.
const maxKeyBytes = 1000

// toJSON returns a result that is valid until the next call.
func (w *blockWriter) toJSON(text []byte) ([]byte, bool) {
	for i, c := range text {
		if (c < ' ' || c > '~') && c != '\n' && (c != '\r' || !hasPrefix(text[i:], "\r\n")) {
			return nil, false
		}
	}
	w.out, w.keys, w.rest = w.out[:0], w.keys[:0], text
	w.nextLine()
	ok := w.indent >= 0 && w.collection(0) && w.indent < 0
	return w.out, ok
}

func (w *blockWriter) nextLine() {
	for w.blanks = 0; len(w.rest) > 0; w.blanks++ {
		line := w.cutLine()
		if w.indent = indentOf(line); w.indent < len(line) {
			w.content = bytes.TrimRight(line[w.indent:], " ")
			return
		}
	}
	w.content, w.indent = nil, -1
}

func (w *blockWriter) cutLine() []byte {
	line, rest, _ := bytes.Cut(w.rest, []byte("\n"))
	w.rest = rest
	return bytes.TrimSuffix(line, []byte("\r"))
}

// advance drops n bytes of the line, and the spaces after them.
func (w *blockWriter) advance(n int) {
	n += indentOf(w.content[n:])
	w.content, w.indent = w.content[n:], w.indent+n
}

func (w *blockWriter) collection(depth int) bool {
	if depth >= maxNesting {
		return false
	}
	if isDash(w.content) {
		return w.sequence(depth)
	}
	return w.mapping(depth)
}

func (w *blockWriter) sequence(depth int) bool {
	indent := w.indent
	w.out = append(w.out, '[')
	for w.indent == indent && isDash(w.content) {
		w.advance(1)
		if _, size := cutKey(w.content); size > 0 || isDash(w.content) {
			if !w.collection(depth + 1) {
				return false
			}
		} else if len(w.content) == 0 || !w.scalar(indent) {
			return false
		}
		w.out = append(w.out, ',')
	}
	w.out[len(w.out)-1] = ']'
	return w.indent <= indent
}

func (w *blockWriter) mapping(depth int) bool {
	const maxSearch = 256
	indent, first, sorted := w.indent, len(w.keys), true
	w.out = append(w.out, '{')
	for w.indent == indent {
		key, size := cutKey(w.content)
		earlier := w.keys[first:]
		// Keys that come sorted cannot repeat.
		sorted = sorted && (len(earlier) == 0 || bytes.Compare(earlier[len(earlier)-1], key) < 0)
		repeats := func(other []byte) bool { return bytes.Equal(other, key) }
		if size == 0 || !sorted && (len(earlier) > maxSearch || slices.ContainsFunc(earlier, repeats)) {
			return false
		}
		w.keys = append(w.keys, key)
		w.out = append(appendASCII(w.out, key), ':')
		w.advance(size)
		if !w.member(indent, depth) {
			return false
		}
		w.out = append(w.out, ',')
	}
	w.out[len(w.out)-1] = '}'
	w.keys = w.keys[:first]
	return w.indent < indent
}

// member writes the value of a key in column indent.
func (w *blockWriter) member(indent, depth int) bool {
	if len(w.content) > 0 {
		return w.scalar(indent)
	}
	w.nextLine()
	if w.indent > indent || w.indent == indent && isDash(w.content) {
		return w.collection(depth + 1)
	}
	w.out = append(w.out, "null"...)
	return true
}

// cutKey returns the unquoted key that starts the line, and its size with the
// colon, or 0.
func cutKey(line []byte) (key []byte, size int) {
	if !startsPlain(line) || hasPrefix(line, "<<") || hasPrefix(line, "...") || hasPrefix(line, "---") {
		return nil, 0
	}
	for i, c := range line[:min(len(line), maxKeyBytes)] {
		switch {
		case c == ' ':
			return nil, 0
		case c == ':' && (i+1 == len(line) || line[i+1] == ' '):
			return line[:i], i + 1
		}
	}
	return nil, 0
}

func startsPlain(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	switch text[0] {
	case '?', ':', ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '\'', '"', '%', '@', '`':
		return false
	}
	return !isDash(text)
}

// scalar writes the value that starts on the line, within a collection in column parent.
func (w *blockWriter) scalar(parent int) bool {
	switch string(w.content) {
	case "{}", "[]":
		w.out = append(w.out, w.content...)
		w.nextLine()
		return true
	case "|", "|-":
		return w.literal(parent, len(w.content) == 1)
	}
	first := w.content[0]
	if first != '"' && first != '\'' && !startsPlain(w.content) {
		return false
	}
	text, ok := w.fold(parent)
	switch {
	case !ok:
		return false
	case first == '"':
		return w.doubleQuoted(text)
	case first == '\'':
		return w.singleQuoted(text)
	}
	return w.plain(text)
}

// fold joins a scalar that the emitter wrapped.
func (w *blockWriter) fold(parent int) ([]byte, bool) {
	w.scratch = append(w.scratch[:0], w.content...)
	for w.nextLine(); w.indent > parent; w.nextLine() {
		if w.blanks > 0 || w.scratch[len(w.scratch)-1] == '\\' {
			return nil, false
		}
		w.scratch = append(append(w.scratch, ' '), w.content...)
	}
	return w.scratch, true
}

func (w *blockWriter) plain(text []byte) bool {
	if text[len(text)-1] == ':' || bytes.Contains(text, []byte(": ")) || bytes.Contains(text, []byte(" #")) {
		return false
	}
	// Only these can be something other than a string.
	if c := text[0]; c <= '9' || c == '~' || len(text) <= len("false") && bytes.IndexByte([]byte("nNtTfF"), c) >= 0 {
		node := yaml.Node{Kind: yaml.ScalarNode, Value: string(text)}
		node.Tag = node.ShortTag()
		w.out = appendScalar(w.out, &node)
		return true
	}
	w.out = appendASCII(w.out, text)
	return true
}

func (w *blockWriter) singleQuoted(text []byte) bool {
	inner, closed := bytes.CutSuffix(text[1:], []byte("'"))
	if quotes := bytes.Count(inner, []byte("'")); quotes > 0 {
		closed = closed && quotes == 2*bytes.Count(inner, []byte("''"))
		inner = bytes.ReplaceAll(inner, []byte("''"), []byte("'"))
	}
	w.out = appendASCII(w.out, inner)
	return closed
}

// doubleQuoted copies a string whose escapes mean the same in JSON.
func (w *blockWriter) doubleQuoted(text []byte) bool {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '"':
			w.out = append(w.out, text...)
			return i == len(text)-1
		case '\\':
			if i++; i == len(text) || bytes.IndexByte([]byte(`"\nrt`), text[i]) < 0 {
				return false
			}
		}
	}
	return false
}

// literal writes a block scalar, with or without its last line break.
func (w *blockWriter) literal(parent int, keepBreak bool) bool {
	indent := indentOf(w.rest)
	if indent <= parent || indent == len(w.rest) || isSpace(w.rest[indent]) || !bytes.HasSuffix(w.rest, []byte("\n")) {
		return false
	}
	w.scratch = w.scratch[:0]
	for len(w.rest) > 0 {
		spaces := indentOf(w.rest)
		if spaces < indent && !isSpace(w.rest[spaces]) {
			break
		}
		line := w.cutLine()
		w.scratch = append(append(w.scratch, line[min(spaces, indent):]...), '\n')
	}
	text := bytes.TrimRight(w.scratch, "\n")
	if keepBreak {
		text = append(text, '\n')
	}
	w.out = appendASCII(w.out, text)
	w.nextLine()
	return true
}

// appendASCII writes printable ASCII and line breaks as a JSON string.
func appendASCII(out, text []byte) []byte {
	for _, c := range text {
		if c == '"' || c == '\\' || c == '\n' {
			return strconv.AppendQuote(out, string(text))
		}
	}
	return append(append(append(out, '"'), text...), '"')
}
