package e2e

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/holdpoint/holdpoint/runbooks"
	"github.com/holdpoint/holdpoint/test/lab"
)

func TestGoOnlyExplain(t *testing.T) {
	t.Parallel()
	page, _ := runbooks.Lookup("RolloutStuck")
	for _, name := range []string{"RolloutStuck", "HoldpointRolloutStuck"} {
		if result := lab.Holdpoint(t, "explain", name); result.Code != 0 || result.Stdout != page {
			t.Errorf("explain %s: %s", name, result)
		}
	}
	if result := lab.Holdpoint(t, "explain"); result.Code != 0 || !slices.Equal(strings.Fields(result.Stdout), runbooks.Names()) {
		t.Errorf("explain: %s", result)
	}
	if result := lab.Holdpoint(t, "explain", "Stuck"); result.Code != 2 || !strings.Contains(result.Stderr, "`holdpoint explain` lists them") {
		t.Errorf("explain Stuck: %s", result)
	}
}

// TestPrintedCommandsAreValid has a shell parse every command of the runbooks,
// the recipes and the alerts, and Holdpoint check the flags of its own.
func TestPrintedCommandsAreValid(t *testing.T) {
	t.Parallel()
	blocks := shellBlocks(readCheckedIn(t, "docs", "recipes.md"))
	for _, name := range runbooks.Names() {
		page, _ := runbooks.Lookup(name)
		blocks = append(blocks, shellBlocks(page)...)
	}
	rules := strings.ReplaceAll(readCheckedIn(t, "jsonnet", "generated", "alerts.yaml"), "{{ $labels.workload_namespace }}", `"$NAMESPACE"`)
	for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(rules, -1) {
		blocks = append(blocks, match[1])
	}
	script := strings.Join(blocks, "\n")
	lab.Output(t, lab.Command{Program: "sh", Args: []string{"-n"}, Stdin: script})

	// One command of each shape will do, whatever the values.
	shapes, values := map[string]string{}, regexp.MustCompile(` [A-Z]\w+| \d+[hm]`)
	for _, match := range regexp.MustCompile(`(?m)(?:^\s*|-- /)holdpoint ([^&>\n]*[^&>\s])`).FindAllStringSubmatch(script, -1) {
		shapes[values.ReplaceAllString(match[1], "")] = match[1]
	}
	if len(shapes) < 10 {
		t.Fatalf("found only %q", slices.Collect(maps.Values(shapes)))
	}
	for _, arguments := range shapes {
		result := lab.Run(t, lab.Command{
			Program: "sh",
			Args:    []string{"-c", `"$0" --config.check ` + strings.ReplaceAll(arguments, " --config.check", ""), lab.Binary(t)},
			Env:     []string{"NAMESPACE=shop", "WORKLOAD=db", "NODE=a", "node=a", "REASON=DrainBlocked", "WHY=a rehearsal"},
			Dir:     filepath.Dir(lab.WriteFile(t, "config.yaml", "")),
		})
		if result.Code != 0 {
			t.Errorf("holdpoint %s: %s", arguments, result)
		}
	}
}
