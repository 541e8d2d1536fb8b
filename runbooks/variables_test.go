package runbooks

import (
	"regexp"
	"strings"
	"testing"
)

// An unset variable expands to nothing, and the command then fails or, worse,
// applies to something else. One written ${NAME:?hint} speaks for itself.
func TestEveryVariableIsIntroducedBeforeItIsUsed(t *testing.T) {
	use := regexp.MustCompile(`\$(?:([A-Z_]+)|\{([A-Z_]+)\})`)
	uses := 0
	for _, name := range Names() {
		page, _ := Lookup(name)
		for _, at := range use.FindAllStringIndex(page, -1) {
			uses++
			variable, before := strings.Trim(page[at[0]:at[1]], "${}"), page[:at[0]]
			if !strings.Contains(before, "`"+variable+"`") && !strings.Contains(before, "\n"+variable+"=") {
				t.Errorf("%s uses $%s without saying what to set `%s` to", name, variable, variable)
			}
		}
	}
	if uses == 0 {
		t.Error("no variable was found")
	}
}
