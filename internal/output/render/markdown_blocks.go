package render

import (
	"bufio"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// markdown writes blocks of GitHub's Markdown. Every method takes plain text,
// which may come from a cluster, and keeps it from becoming markup.
type markdown struct{ out *bufio.Writer }

func (m markdown) heading(level int, text string) {
	fmt.Fprintf(m.out, "%s %s\n\n", strings.Repeat("#", level), inline(text))
}

func (m markdown) paragraph(text string) { fmt.Fprintf(m.out, "%s\n\n", startOfBlock(text)) }

func (m markdown) list(items []string) {
	for _, item := range items {
		fmt.Fprintln(m.out, "-", startOfBlock(item))
	}
	fmt.Fprintln(m.out)
}

// table takes its first row for the heading.
func (m markdown) table(rows [][]string) {
	for i, row := range rows {
		for _, cell := range row {
			// A bar ends a cell even within a code span.
			fmt.Fprintf(m.out, "| %s ", strings.ReplaceAll(inline(cell), "|", `\|`))
		}
		fmt.Fprintln(m.out, "|")
		if i == 0 {
			fmt.Fprintln(m.out, strings.Repeat("|---", len(row))+"|")
		}
	}
	fmt.Fprintln(m.out)
}

// commands writes nothing for none.
func (m markdown) commands(lines []string) {
	if len(lines) == 0 {
		return
	}
	fence := fenceAround(strings.Join(lines, "\n"), "```")
	language := "sh"
	if i := slices.Index(lines, "---"); i >= 0 && i < len(lines)-1 && strings.HasPrefix(lines[i+1], "apiVersion:") {
		language = "yaml"
	}
	fmt.Fprintln(m.out, fence+language)
	for _, line := range lines {
		fmt.Fprintln(m.out, finding.Printable(line))
	}
	fmt.Fprint(m.out, fence, "\n\n")
}

var (
	// wordOrCode matches a word, or words that the text itself puts in backticks.
	wordOrCode = regexp.MustCompile("(`[^`]+`[.,;:]?(?: |$))|[^ ]+")
	// mayBeMarkup matches in a word that Markdown, or a site that shows it, could
	// take for emphasis, HTML, a link, a mention, a formula or an emoji.
	mayBeMarkup = regexp.MustCompile(`[^\pL\pN.,;:/()'"=%+?-]|://|(?i:www\.)|^:`)
	// opensBlock matches the start of a list item or a rule.
	opensBlock = regexp.MustCompile(`^(?:[-+=]|\d+[.)])`)
)

// inline puts each word that could be markup in a code span. Backslashes would
// not do, since sites find addresses and mentions after they have removed those.
func inline(text string) string {
	return wordOrCode.ReplaceAllStringFunc(strings.TrimSpace(finding.Printable(text)), func(word string) string {
		isCodeAlready := wordOrCode.FindStringSubmatch(word)[1] == word
		if isCodeAlready || !mayBeMarkup.MatchString(word) {
			return word
		}
		return codeSpan(word)
	})
}

func startOfBlock(text string) string {
	text = inline(text)
	if marker := opensBlock.FindString(text); marker != "" {
		punctuation := len(marker) - 1
		return text[:punctuation] + `\` + text[punctuation:]
	}
	return text
}

func codeSpan(word string) string {
	fence := fenceAround(word, "`")
	if strings.Contains(word, "`") {
		word = " " + word + " "
	}
	return fence + word + fence
}

// fenceAround lengthens a run of backticks until the text does not hold it.
func fenceAround(text, fence string) string {
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}
