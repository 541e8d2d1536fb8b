package finding_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"données 日本":       "données 日本",
		"two\nlines\there": "two lines here",
		"\x1b[2Jgone":      `\x1b[2Jgone`,
		"a\u202eb\u009b":   `a\u202eb\u009b`,
		"bad\xffbyte":      "bad\ufffdbyte",
	} {
		if got := finding.Printable(text); got != want {
			t.Errorf("Printable(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestLabelValue(t *testing.T) {
	for text, want := range map[string]string{
		`données "db"`:  `données "db"`,
		"\x1b[2J\x00\r": `\x1b[2J\x00\r`,
		"two\nlines":    `two\nlines`,
		`two\nlines`:    `two\\nlines`,
		"bad\xffbyte":   `bad\xffbyte`,
		"a\u202eb":      `a\u202eb`,
	} {
		if got := finding.LabelValue(text); got != want {
			t.Errorf("LabelValue(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAShellGetsBackTheWordsOfACommand(t *testing.T) {
	words := []string{"plain-1.a/b=c", "", "two words", "it's", `$(echo x) ` + "`echo y`", `{"a":"*"}`, "a;b|c&d>e", "~", "#", `\`}
	output, err := exec.CommandContext(t.Context(), "sh", "-c", finding.Command(append([]string{"printf", `%s\n`}, words...)...)).Output()
	if got := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n"); err != nil || !slices.Equal(got, words) {
		t.Errorf("the shell got %q, %v", got, err)
	}
}

func TestTextCannotPassForACommand(t *testing.T) {
	got := finding.Advise("  Look at\n  rm -rf /", "kubectl get\n  pods").Then("Done.").Lines()
	want := []v1.RemedyLine{{Text: "Look at   rm -rf /"}, {Text: "kubectl get   pods", Command: true}, {Text: "Done."}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTruncateKeepsCharactersWhole(t *testing.T) {
	if got := finding.Truncate("日本語の文章", 10); got != "日本..." {
		t.Errorf("got %q", got)
	}
}
