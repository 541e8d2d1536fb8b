package runbooks

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLookup(t *testing.T) {
	for _, name := range []string{"QuorumLost", "HoldpointQuorumLost", "quorumlost", "HoldpointQuorumLost.md"} {
		if page, ok := Lookup(name); !ok || !strings.HasPrefix(page, "# HoldpointQuorumLost\n") {
			t.Errorf("Lookup(%q) = %.30q, %t; want the QuorumLost page", name, page, ok)
		}
	}
	for _, name := range []string{"", "Holdpoint", "Quorum", "runbooks.go", "../go.mod", "./HoldpointQuorumLost.md"} {
		if page, ok := Lookup(name); ok {
			t.Errorf("Lookup(%q) = %.30q; want no page", name, page)
		}
	}
}

func TestEveryPageIsFinished(t *testing.T) {
	var (
		heading    = regexp.MustCompile(`(?m)^##? .*$`)
		link       = regexp.MustCompile(`\]\(([^)#]*)`)
		unfinished = regexp.MustCompile(`\b(TODO|TBD|FIXME)\b`)
	)
	if len(Names()) == 0 {
		t.Fatal("no page is embedded")
	}
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			page, _ := Lookup(name)
			want := []string{"# " + name, "## Meaning", "## Impact", "## Diagnosis", "## Mitigation"}
			if diff := cmp.Diff(want, heading.FindAllString(page, -1)); diff != "" {
				t.Fatalf("headings (-want +got):\n%s", diff)
			}
			sections := heading.Split(page, -1)
			diagnosis, mitigation := sections[4], sections[5]
			if !strings.Contains(diagnosis, "```sh\n") || !strings.Contains(mitigation, "```sh\n") {
				t.Error("Diagnosis and Mitigation each need a command to paste")
			}
			if !strings.Contains(mitigation, "\n### What not to do\n") {
				t.Error("Mitigation does not say what not to do")
			}
			if mark := unfinished.FindString(page); mark != "" {
				t.Errorf("the page holds a %s", mark)
			}
			for _, target := range link.FindAllStringSubmatch(page, -1) {
				if _, err := pages.ReadFile(target[1]); err != nil {
					t.Errorf("the link to %q would not open in a disconnected cluster", target[1])
				}
			}
		})
	}
}
