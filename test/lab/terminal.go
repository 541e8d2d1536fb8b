package lab

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	afterExitCode = " is the exit code"
	// keepWindow stands in for remain-on-exit, under which tmux now and then fails to report an exit.
	// It fills the first row as a prompt would, since tmux keeps in its history what is erased from there.
	keepWindow = `trap : INT; echo; "$@"; echo " $?` + afterExitCode + `"; exec cat`
)

// Terminal is a program in a window of tmux, which shows what a person would see.
type Terminal struct {
	// dir has the socket of a server that runs nothing else.
	dir string
}

// SpawnInTerminal starts a program in a window of some columns and rows, and returns at once.
func SpawnInTerminal(t T, c Command, columns, rows int) *Terminal {
	t.Helper()
	term := &Terminal{dir: t.TempDir()}
	server := term.command("-D", "-f", WriteFile(t, "tmux.conf", "set -g status off\nset -g history-limit 100000\n"))
	server.Env = c.Env
	Spawn(t, server).WaitFor(t, "tmux to listen", func() error {
		if result := Run(t, term.command("-N", "list-sessions")); result.Code != 0 {
			return errors.New(result.Stderr)
		}
		return nil
	})
	window := term.command("-N", "new-session", "-d", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows), "--", "sh", "-c", keepWindow, "sh", c.Program)
	window.Args = append(window.Args, c.Args...)
	// A window takes its PATH from the client.
	window.Env = c.Env
	Output(t, window)
	return term
}

// command names the socket relatively, as a test's directory can be too long for an address.
func (term *Terminal) command(args ...string) Command {
	return Command{Program: "tmux", Args: append([]string{"-S", "./socket"}, args...), Dir: term.dir}
}

// Press types keys, by tmux's names for them: "y", "Enter", "C-c".
func (term *Terminal) Press(t T, keys ...string) {
	t.Helper()
	Output(t, term.command(append([]string{"send-keys"}, keys...)...))
}

// Text returns the window and what has scrolled out of it. A line that wraps is one line.
func (term *Terminal) Text(t T) string {
	t.Helper()
	return Output(t, term.command("capture-pane", "-p", "-J", "-S", "-"))
}

// WaitForText returns the first [Terminal.Text] that has some words.
func (term *Terminal) WaitForText(t T, words string) (text string) {
	t.Helper()
	Eventually(t, fmt.Sprintf("the terminal to show %q", words), func() error {
		if text = term.Text(t); !strings.Contains(text, words) {
			return fmt.Errorf("it shows:\n%s", text)
		}
		return nil
	})
	return text
}

// Wait returns the exit code and the last [Terminal.Text] once the program ends.
func (term *Terminal) Wait(t T) Result {
	t.Helper()
	text, _, _ := strings.Cut(term.WaitForText(t, afterExitCode), afterExitCode)
	rejectRaces(t, Command{Program: "tmux"}, text)
	output := strings.TrimRight(text, "0123456789")
	code, err := strconv.Atoi(text[len(output):])
	must(t, err, "read the exit code")
	return Result{Stdout: output, Code: code}
}
