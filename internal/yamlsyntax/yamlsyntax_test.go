package yamlsyntax

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestLocate(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]struct {
		line    int
		problem string
	}{
		"a: 1\nb: 2\nc: {d: 1\ne: 2\n":      {3, "did not find expected ',' or '}'"},
		"a: 1\nb: [1, 2\nc: 3\n":            {2, "did not find expected ',' or ']'"},
		"a: 1\nb:\n  - c\n  d: 1\n":         {3, "did not find expected '-' indicator"},
		"a: 1\nb:\n  c: 1\n  - d\n":         {3, "did not find expected key"},
		"a: ]":                              {1, "did not find expected node content"},
		"a: 1\nb: c: d\n":                   {2, "mapping values are not allowed"},
		"a: 1\nb: 2\nc: \"open\n":           {3, "found unexpected end of stream"},
		"a: 1\nb: |x\n  text\n":             {2, "did not find expected comment"},
		"a: 1\nb: 2\nc: *nowhere\nd: 3\ne:": {0, "unknown anchor"},
	} {
		err := yaml.Unmarshal([]byte(text), &yaml.Node{})
		if err == nil {
			t.Errorf("%q parses", text)
		} else if line, problem := Locate(err); line != want.line || !strings.HasPrefix(problem, want.problem) {
			t.Errorf("%q: line %d, %q; want %+v", text, line, problem, want)
		}
	}
}
