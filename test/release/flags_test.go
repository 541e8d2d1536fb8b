package release

import (
	"regexp"
	"strings"
	"testing"

	"github.com/holdpoint/holdpoint/test/lab"
)

func TestFlags(t *testing.T) {
	t.Parallel()
	// The help shows a flag's default after the "=", or else a placeholder in capitals.
	flag := regexp.MustCompile(`(?m)^ +(?:(-\w), )?--(\[no-\])?([\w.-]+)(?:=(\S+))?( \.\.\.)?`)
	placeholder := regexp.MustCompile(`^[A-Z][^a-z]*$`)
	var offered []string
	for _, command := range []string{"check", "cleanup", "explain", "plan", "rebalance", "serve", "snapshot", "waive"} {
		help := lab.Output(t, lab.Command{Program: lab.Binary(t), Args: []string{command, "--help"}, Env: []string{"COLUMNS=1000"}})
		for _, match := range flag.FindAllStringSubmatch(help, -1) {
			short, negatable, name, value, repeatable := match[1], match[2] != "", match[3], match[4], match[5] != ""
			line := command + " --" + name
			offered = append(offered, line)
			if short != "" {
				offered = append(offered, line+" short "+short)
			}
			if negatable {
				offered = append(offered, line+" boolean")
			}
			if repeatable {
				offered = append(offered, line+" repeatable")
			}
			if value != "" && !placeholder.MatchString(value) {
				offered = append(offered, line+" default "+value)
			}
		}
	}
	expectKept(t, "flags.txt", offered)
}

// The help shows neither hidden flags nor the values that a flag takes.
func TestCommandLines(t *testing.T) {
	t.Parallel()
	for _, line := range promised(t, "command-lines.txt") {
		if result := lab.Holdpoint(t, append(strings.Fields(line), "--config.check")...); result.Code != 0 {
			t.Errorf("holdpoint %s: %s", line, result)
		}
	}
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	example := lab.Path(t, "examples", "single-point-of-failure.yaml")
	crowded := "--filename=" + example
	restarting := "--filename=" + lab.WriteFile(t, "restarting.yaml", strings.Replace(readFile(t, example),
		`{type: Ready, status: "True", lastTransitionTime: "2026-12-25T03:10:39Z"}`,
		`{type: Ready, status: "False", lastTransitionTime: "2026-12-25T03:40:00Z"}`, 1))
	for code, args := range [][]string{
		0: {"check", crowded, "--no-collector.spread", "--no-collector.drain"},
		1: {"check", crowded, "--grace=0s"},
		2: {"check", "--no-such-flag"},
		3: {"check", crowded, "--namespace=empty"},
		4: {"check", restarting, "--no-collector.spread", "--no-collector.drain"},
	} {
		if result := lab.Holdpoint(t, args...); result.Code != code {
			t.Errorf("%v should exit %d: %s", args, code, result)
		}
	}
}
