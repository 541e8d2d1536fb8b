// Package release pins what released versions promise to programs that use
// Holdpoint. Its tests look from the outside, and need only Go.
//
// Each file in testdata lists promises, one on a line. Holdpoint may offer more
// than is listed. Add lines at a release. Change one only with an upgrade step
// in CHANGELOG.md.
package release

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// promised returns the lines of a file in testdata.
func promised(t *testing.T, name string) []string {
	t.Helper()
	return strings.Split(strings.TrimSpace(readFile(t, "testdata/"+name)), "\n")
}

// expectKept fails for each promise in a file that is no longer offered.
func expectKept(t *testing.T, name string, offered []string) {
	t.Helper()
	for _, promise := range promised(t, name) {
		if !slices.Contains(offered, promise) {
			t.Errorf("%s: %q was released, and is gone or has changed", name, promise)
		}
	}
}
