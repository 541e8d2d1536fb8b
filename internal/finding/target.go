package finding

import (
	"regexp"
	"strings"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// Target is the cluster that a remedy is meant for, as the flags named it. The
// zero value leaves that to the shell that the remedy is pasted into.
type Target struct{ Kubeconfig, Context string }

// invocation matches a program that takes a Target, with its first word, where a
// command begins. It also matches quoted text, so as to pass over what is in it.
var invocation = regexp.MustCompile(`'[^']*'|"[^"]*"|\\.|(?:^|[|&;(] *)(?:kubectl|oc|holdpoint) [^ '"]*`)

// Aim returns a remedy whose commands all name the Target.
func (t Target) Aim(remedy v1.Remedy) v1.Remedy {
	if t == (Target{}) {
		return remedy
	}
	var lines []string
	for _, line := range remedy.Lines() {
		if line.Command {
			line.Text = commandIndent + t.AimCommand(line.Text)
		}
		lines = append(lines, line.Text)
	}
	return v1.Remedy(strings.Join(lines, "\n"))
}

// AimCommand is Aim for one line of shell.
func (t Target) AimCommand(command string) string {
	return invocation.ReplaceAllStringFunc(command, func(found string) string {
		space := strings.LastIndex(found, " ")
		program, firstWord := found[:max(space, 0)], found[space+1:]
		switch {
		case strings.ContainsAny(found[:1], `'"\`), firstWord == "explain":
			return found
		case firstWord == "" || strings.HasPrefix(firstWord, "-"):
			return program + t.flags() + " " + firstWord
		}
		// kubectl takes no flag before the name of a plugin.
		return found + t.flags()
	})
}

func (t Target) flags() string {
	var flags string
	if t.Kubeconfig != "" {
		flags += " --kubeconfig=" + quoteForShell(Printable(t.Kubeconfig))
	}
	if t.Context != "" {
		flags += " --context=" + quoteForShell(Printable(t.Context))
	}
	return flags
}
