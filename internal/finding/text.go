package finding

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// Remedy is a [v1.Remedy] that is being written. Build one with Advise, so that
// text from the cluster cannot start a line.
type Remedy v1.Remedy

const commandIndent = "  "

// Advise returns a remedy of one sentence and the commands that go with it.
func Advise(prose string, commands ...string) Remedy { return Remedy("").Then(prose, commands...) }

// Then adds a sentence and its commands to a remedy.
func (r Remedy) Then(prose string, commands ...string) Remedy {
	lines := []string{strings.TrimSpace(Printable(prose))}
	for _, command := range commands {
		lines = append(lines, commandIndent+Printable(command))
	}
	if r != "" {
		r += "\n"
	}
	return r + Remedy(strings.Join(lines, "\n"))
}

// Lines takes a remedy apart for display.
func (r Remedy) Lines() []v1.RemedyLine { return v1.Remedy(r).Lines() }

// And adds the steps of another remedy. Either may be empty.
func (r Remedy) And(next Remedy) Remedy {
	if r == "" || next == "" {
		return r + next
	}
	return r + "\n" + next
}

// Printable makes text safe for one line of a terminal: white space becomes a
// space, and control and direction characters are written as escapes.
func Printable(text string) string {
	if isPrintableASCII(text) {
		return text
	}
	var printable strings.Builder
	for _, r := range text {
		switch {
		case unicode.IsPrint(r):
			printable.WriteRune(r)
		case unicode.IsSpace(r):
			printable.WriteByte(' ')
		default:
			printable.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return printable.String()
}

func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// LabelValue makes text safe as the value of a metric's or an alert's label.
// Unlike Printable it keeps different texts apart, so that two workloads never
// share a series.
func LabelValue(text string) string {
	needsEscape := func(r rune) bool { return !unicode.IsPrint(r) || r == '\\' }
	if utf8.ValidString(text) && !strings.ContainsFunc(text, needsEscape) {
		return text
	}
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}

// Truncate shortens text to at most limit bytes, between words if it can, and marks the cut.
func Truncate(text string, limit int) string {
	const mark = "..."
	if len(text) <= limit {
		return text
	}
	kept := text[:limit-len(mark)]
	if space := strings.LastIndexByte(kept, ' '); space > limit/2 {
		kept = kept[:space]
	}
	return strings.ToValidUTF8(kept, "") + mark
}

// List joins names for a sentence, and counts those beyond the first few.
func List(names []string) string {
	const most = 5
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:most], ", ") + " and " + strconv.Itoa(len(names)-most) + " more"
}

// Plural returns a count with its noun: "1 node", "2 nodes".
func Plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}
