package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/holdpoint/holdpoint/test/lab"
)

const (
	// narrow makes the lines of the progress wrap.
	narrow, rows = 30, 24
	question     = "Carry out upgrade v2 on cluster lab? [y/N]"
)

func onlyAYesAtATerminalIsConsent(t *testing.T, p pool) {
	t.Helper()
	for _, keys := range [][]string{{"n", "Enter"}, {"Enter"}, {"yesterday", "Enter"}, {"C-d"}, {"C-c"}} {
		terminal := lab.SpawnInTerminal(t, p.upgrade(t, "true"), narrow, rows)
		terminal.WaitForText(t, question)
		terminal.Press(t, keys...)
		expectExit(t, terminal.Wait(t), 2, "Wave 3", "\nholdpoint: nothing was changed")
	}
	p.expectUntouched(t)
}

func aTerminalShowsWhatIsAwaited(t *testing.T, p pool) {
	t.Helper()
	gate, open := newGate(t)
	terminal := lab.SpawnInTerminal(t, p.upgrade(t, gate+"; printf 'half a line'"), narrow, rows)
	terminal.WaitForText(t, question)
	terminal.Press(t, "y", "Enter")
	// A wait that is no longer new has been drawn again, which must leave no second copy.
	state := regexp.MustCompile(`: drained\n` + atTheGate + `\n0 of 3 nodes done, about \w+ left\n` + p.name + `-.: waiting [1-9]\w+ for --exec to end\s*$`)
	lab.Eventually(t, "the state beneath the steps", func() error {
		if text := terminal.Text(t); !state.MatchString(text) {
			return fmt.Errorf("the terminal shows:\n%s", text)
		}
		return nil
	})
	open()
	result := terminal.Wait(t)
	expectExit(t, result, 0, question+" y\n", "Upgrade v2 finished")
	expectNoStateLeft(t, result)
	for _, step := range []string{": cordoned\n", ": drained\n", "\nhalf a line\n", ": upgraded\n"} {
		if strings.Count(result.Stdout, step) != 3 {
			t.Errorf("want %q for each node, have %s", step, result)
		}
	}
}

func expectNoStateLeft(t *testing.T, result lab.Result) {
	t.Helper()
	if strings.Contains(result.Stdout, "nodes done") || strings.Contains(result.Stdout, ": waiting") {
		t.Errorf("some of the progress was not erased: %s", result)
	}
}
