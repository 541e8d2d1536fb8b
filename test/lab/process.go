package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Process is a long-running program. It is killed when the T that spawned it
// ends, and the end of its log is shown if that T failed.
type Process struct {
	// Command may be changed before a [Process.Restart].
	Command Command

	logFile string
	cmd     *exec.Cmd
	exited  <-chan struct{}
}

// Spawn starts a program and returns at once; see [Process.WaitFor].
func Spawn(t T, c Command) *Process {
	t.Helper()
	p := &Process{Command: c, logFile: filepath.Join(t.TempDir(), filepath.Base(c.Program)+".log")}
	p.start(t)
	t.Cleanup(func() {
		p.Kill()
		log := p.Log()
		rejectRaces(t, p.Command, log)
		if t.Failed() {
			t.Logf("end of the log of %s:\n%s", filepath.Base(c.Program), tail(log, 25))
		}
	})
	return p
}

func (p *Process) start(t T) {
	t.Helper()
	log, err := os.OpenFile(p.logFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(t, err, "open a log")
	defer log.Close()
	// A subtest may restart a process that must outlive it.
	cmd := p.Command.prepare(context.WithoutCancel(t.Context()), t)
	cmd.Stdout, cmd.Stderr = log, log
	exited, err := launch(cmd)
	must(t, err, "start %s", p.Command)
	p.cmd, p.exited = cmd, exited
}

// WaitFor is [Eventually], but fails at once if the process exits.
func (p *Process) WaitFor(t T, what string, check func() error) {
	t.Helper()
	Eventually(t, what, func() error {
		t.Helper()
		running := p.Running()
		err := check()
		if err != nil && !running {
			t.Fatalf("waiting for %s: %s ended with %s:\n%s", what, p.Command, p.cmd.ProcessState, tail(p.Log(), 25))
		}
		return err
	})
}

// WaitForLog waits until the log contains text.
func (p *Process) WaitForLog(t T, text string) {
	t.Helper()
	p.WaitFor(t, "a log line", func() error {
		if !strings.Contains(p.Log(), text) {
			return fmt.Errorf("the log lacks %q", text)
		}
		return nil
	})
}

// Log returns standard output and error so far, across restarts.
func (p *Process) Log() string {
	content, err := os.ReadFile(p.logFile)
	if err != nil {
		return err.Error()
	}
	return string(content)
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the process has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Signal sends a signal, such as SIGSTOP or SIGHUP.
func (p *Process) Signal(t T, signal os.Signal) {
	t.Helper()
	must(t, p.cmd.Process.Signal(signal), "signal %s", p.Command)
}

// Kill is kill -9 on the process and its children. It returns once the process
// is gone, and does nothing if it already was.
func (p *Process) Kill() {
	if p.Running() {
		_ = p.cmd.Cancel() // It fails only if the process has just exited.
	}
	<-p.exited
}

// Terminate sends SIGTERM and returns the exit code.
func (p *Process) Terminate(t T) int {
	t.Helper()
	p.Signal(t, syscall.SIGTERM)
	return p.Wait(t)
}

// Wait returns the exit code once the process ends, or -1 if a signal ended it.
func (p *Process) Wait(t T) int {
	t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		t.Fatalf("%s did not exit within %s", p.Command, Patience)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Restart kills the process if it still runs, and starts it again.
func (p *Process) Restart(t T) {
	t.Helper()
	p.Kill()
	p.start(t)
}

func tail(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
