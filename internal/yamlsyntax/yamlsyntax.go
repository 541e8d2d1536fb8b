// Package yamlsyntax finds the line of a syntax error, which the YAML library
// gives only as text, and sometimes one too low.
package yamlsyntax

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	located = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// The library's parser counts lines from 0, and its scanner from 1.
	fromParser = regexp.MustCompile(`^(did not find expected (<|node content|'-' indicator|key|',' or)|found (undefined tag|duplicate %|incompatible YAML))`)
)

// Locate splits an error of the library's into what is wrong and the line
// where that, or the block around it, starts. The line is 0 if there is none.
func Locate(err error) (line int, problem string) {
	match := located.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(match[1])
	if problem = match[2]; fromParser.MatchString(problem) {
		line++
	}
	if strings.Contains(problem, "cannot start any token") {
		// The library gives no line for the first.
		return max(line, 1), "a line is indented with a tab, or a value begins with `, @ or % and needs quotes"
	}
	return line, problem
}
