package dump

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bom, helmSource = "\ufeff", "# Source: "

// noResources is what kubectl may write in place of an empty list.
const noResources = "No resources found"

var (
	// chatter is what kubectl writes beside the objects when all is well.
	chatter = regexp.MustCompile(`^(Warning: |WARNING: |[IWE]\d{4} \d\d:\d\d:\d\d|` + noResources + `|Flag --\S+ has been deprecated|Cluster info dumped to )`)
	// failure is what it writes when it could not fetch some of them.
	failure = regexp.MustCompile(`^(Error from server|(error|Error|ERROR): [a-zA-Z]|Unable to connect to the server|The connection to the server )`)
	table   = regexp.MustCompile(`^(NAMESPACE|NAME|LAST SEEN)(\s+[A-Z][A-Z0-9()/_-]+)+\s*$`)

	jsonStart    = regexp.MustCompile(`^\s*(\[\s*)?(\{\s*("|\}|$)|\]|$)`)
	objectStart  = regexp.MustCompile(`(^|\r)\s*(- +)?([{\[]|["']?(apiVersion|kind|items|metadata)["']?:)`)
	mentionsKind = regexp.MustCompile(`\b(apiVersion|items)["']?\s*:`)
)

// text is a file of documents, each in JSON or YAML.
type text struct {
	*reader
	file
	in *bufio.Reader
	// line is the number of the line that the next byte is on.
	line int
	// foundBefore and wantedBefore are the reader's counts when the file was opened.
	foundBefore, wantedBefore int
	// documents counts those begun. listed is set once one has items or is an array.
	documents int
	listed    bool
	// template is from Helm's comment before the present document.
	template string
}

func (r *reader) readText(f file, raw *bufio.Reader) error {
	decoded := transform.NewReader(raw, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	t := &text{reader: r, file: f, in: bufio.NewReaderSize(&sticky{Reader: decoded}, headBytes), line: 1, foundBefore: r.found, wantedBefore: r.wanted}
	if !f.named && f.base == "timestamp" {
		r.readTimestamps(t.in)
		return nil
	}
	head, cut := t.in.Peek(headBytes)
	head = bytes.Clone(head)
	fault := cmp.Or(t.read(head), ignoreEOF(cut))
	if r.found > t.foundBefore {
		r.summary.Files++
	} else {
		r.summary.SkippedFiles++
	}
	if fault == nil {
		r.layout.noteWhole(f)
		return nil
	}
	return r.deferFault(f, t.contents(head, fault), at(t.here(), fault))
}

// read reads the file if it is or should be a dump. head is its first bytes.
func (t *text) read(head []byte) error {
	switch {
	case t.named:
		return t.readDocuments()
	case hasDumpSuffix(t.base), hasArchiveSuffix(t.base):
		return t.readExpected(head)
	}
	if err := t.skipFiller(); err != nil {
		return ignoreEOF(err)
	}
	if mentionsKind.Match(head) && objectStart.Match(t.peekLine()) {
		return t.readDocuments()
	}
	return nil
}

// readExpected reads a file in a folder whose suffix says that it may be a dump.
// It tells other YAML and JSON from what is left when saving a dump fails.
func (t *text) readExpected(head []byte) error {
	isErrorLog := strings.HasSuffix(t.stem(), errorsSuffix)
	switch content := string(bytes.TrimSpace(head)); {
	case content == "[]", content == "null", content == "" && isErrorLog:
		return nil
	case len(head) == headBytes && !mentionsKind.Match(head) && !slices.Contains(head, 0):
		return nil // A dump would have mentioned a kind by now, and the parser refuses what is no text.
	}
	if err := t.readDocuments(); err != nil {
		return err
	}
	switch {
	case isErrorLog && t.isNamedForWanted(t.file) && !t.holdsWanted():
		t.summary.Unread = append(t.summary.Unread, t.name)
	case t.found > t.foundBefore, bytes.Contains(head, []byte(noResources)):
	case t.documents == 0 && !hasPrefix(head, "#"):
		return at(Position{File: t.name}, errBlank)
	case t.documents == 0, t.isNamedForWanted(t.file):
		t.summary.Unread = append(t.summary.Unread, t.name)
	}
	return nil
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
	t.documents++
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
		case slices.Contains(content, '\r') && !chatter.Match(line):
			return nil // To YAML these are several lines, of which only the first may be filler.
		case isMarker(line):
			t.template = ""
			_, err = t.in.Discard(len("---"))
		case hasPrefix(line, helmSource):
			t.template = string(bytes.TrimSpace(line[len(helmSource):]))
			err = t.skipLine()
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
