package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	utf "golang.org/x/text/encoding/unicode"
)

const bom = "\ufeff"

var (
	// chatter is what kubectl writes beside the objects when all is well.
	chatter = regexp.MustCompile(`^(Warning: |WARNING: |[IWE]\d{4} \d\d:\d\d:\d\d|No resources found|Flag --\S+ has been deprecated|Cluster info dumped to )`)
	// failure is what it writes when it could not fetch some of them.
	failure = regexp.MustCompile(`^(Error from server|error: [a-zA-Z]|Unable to connect to the server|The connection to the server )`)
	table   = regexp.MustCompile(`^(NAMESPACE|NAME|LAST SEEN)(\s+[A-Z][A-Z0-9()/_-]+)+\s*$`)

	jsonStart    = regexp.MustCompile(`^\s*(\[\s*)?(\{\s*("|\}|$)|\]|$)`)
	objectStart  = regexp.MustCompile(`^\s*(- +)?([{\[]|["']?(apiVersion|kind|items|metadata)["']?:)`)
	mentionsKind = regexp.MustCompile(`\b(apiVersion|items)["']?\s*:`)
)

// text is a file of documents, each in JSON or YAML.
type text struct {
	*reader
	file
	in *bufio.Reader
	// line is the number of the line that the next byte is on.
	line int
	// foundBefore is the reader's count when the file was opened.
	foundBefore int
}

func (r *reader) readText(f file, raw *bufio.Reader) error {
	t := &text{reader: r, file: f, in: toUTF8(raw), line: 1, foundBefore: r.found}
	if !f.named && f.base == "timestamp" {
		r.readTimestamps(t.in)
		return nil
	}
	isDump, err := t.isDump()
	if err == nil && isDump {
		err = t.readDocuments()
	}
	if r.found > t.foundBefore {
		r.summary.Files++
	} else {
		r.summary.SkippedFiles++
	}
	return at(t.here(), err)
}

// toUTF8 undoes the UTF-16 that a redirection in Windows PowerShell writes.
func toUTF8(in *bufio.Reader) *bufio.Reader {
	var order utf.Endianness
	switch head, _ := in.Peek(4); {
	case len(head) < 4:
		return in
	case head[0] == 0xff && head[1] == 0xfe, head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		order = utf.LittleEndian
	case head[0] == 0xfe && head[1] == 0xff, head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		order = utf.BigEndian
	default:
		return in
	}
	return bufio.NewReaderSize(&sticky{Reader: utf.UTF16(order, utf.UseBOM).NewDecoder().Reader(in)}, headBytes)
}

// isDump decides whether to read the file. From then on, any fault in it is
// refused, even in a folder: to skip it would be to judge half a cluster.
func (t *text) isDump() (bool, error) {
	head, _ := t.in.Peek(headBytes)
	expected := t.named || hasDumpSuffix(t.base)
	if bytes.IndexByte(head[:min(len(head), 16)], 0) >= 0 {
		if expected {
			return false, errors.New("this is binary data, not YAML, JSON or an archive; save the objects with `kubectl get -o yaml`")
		}
		return false, nil
	}
	if t.named {
		return true, nil
	}
	mentioned := mentionsKind.Match(head)
	if expected && mentioned {
		return true, nil
	}
	if err := t.skipFiller(); err != nil {
		return false, ignoreEOF(err)
	}
	if expected {
		return table.Match(t.peekLine()), nil
	}
	return mentioned && objectStart.Match(t.peekLine()), nil
}

func (t *text) readDocuments() error {
	for {
		if err := t.skipFiller(); err != nil {
			return ignoreEOF(err)
		}
		if err := t.readDocument(); err != nil {
			return err
		}
	}
}

func (t *text) readDocument() error {
	const enough = 256
	line := t.peekLine()
	head, _ := t.in.Peek(enough)
	switch {
	case jsonStart.Match(head):
		return t.readJSON()
	case table.Match(line):
		return errTable
	case failure.Match(line):
		return fmt.Errorf("kubectl failed while writing this file, so objects are missing; mend that and save it again: %s", bytes.TrimSpace(line))
	}
	return t.readYAML()
}

// skipFiller moves to the start of the next document.
func (t *text) skipFiller() error {
	for {
		if _, err := t.in.Peek(1); err != nil {
			return err
		}
		line := t.peekLine()
		content := bytes.TrimSpace(line)
		var err error
		switch {
		case hasPrefix(line, bom):
			_, err = t.in.Discard(len(bom))
		case isMarker(line):
			_, err = t.in.Discard(len("---"))
		case hasPrefix(line, logsStart):
			err = t.skipLogs()
		case len(content) == 0:
			t.line += bytes.Count(line, []byte("\n"))
			_, err = t.in.Discard(len(line))
		case content[0] == '#', hasPrefix(line, "%YAML"), chatter.Match(line):
			err = t.skipLine()
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// `kubectl cluster-info dump` prints each container's log between these.
const (
	logsStart = "==== START logs for "
	logsEnd   = "==== END logs for "
)

func (t *text) skipLogs() error {
	for {
		part, err := t.in.ReadSlice('\n')
		switch {
		case err == nil:
			t.line++
		case errors.Is(err, bufio.ErrBufferFull):
		case !errors.Is(err, io.EOF):
			return err
		case !bytes.Contains(part, []byte(logsEnd)):
			return errCutShort
		}
		if bytes.Contains(part, []byte(logsEnd)) {
			return nil
		}
	}
}

func (t *text) skipLine() error {
	for {
		_, err := t.in.ReadSlice('\n')
		if err == nil {
			t.line++
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// peekLine returns the start of the next line without consuming it.
func (t *text) peekLine() []byte {
	const enough = 1024
	head, _ := t.in.Peek(enough)
	if end := bytes.IndexByte(head, '\n'); end >= 0 {
		return head[:end+1]
	}
	return head
}

func (t *text) here() Position { return t.position(t.line) }

func (t *text) position(line int) Position { return Position{File: t.name, Line: line} }

// isMarker reports whether the line starts or ends a YAML document.
func isMarker(line []byte) bool {
	return (hasPrefix(line, "---") || hasPrefix(line, "...")) && (len(line) == 3 || isSpace(line[3]))
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// printable quotes text from the input that a terminal would act on.
func printable(s string) string {
	if !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(s)
	}
	return s
}
