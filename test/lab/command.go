package lab

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Command describes a program to run.
type Command struct {
	// Program is an absolute path, or a name for [Program] to find.
	Program string
	Args    []string
	// Env holds KEY=value pairs added to the caller's environment.
	Env   []string
	Dir   string
	Stdin string
	// Timeout limits [Run] and [Output]. Zero means [Patience].
	Timeout time.Duration
}

func (c Command) String() string {
	return strings.Join(append([]string{filepath.Base(c.Program)}, c.Args...), " ")
}

// Result is what a finished program left. Code is -1 if a signal ended it.
type Result struct {
	Stdout, Stderr string
	Code           int
}

func (r Result) String() string {
	return fmt.Sprintf("exit code %d\nstdout:\n%s\nstderr:\n%s", r.Code, r.Stdout, r.Stderr)
}

// Run runs a command to its end, whatever its exit code.
func Run(t T, c Command) Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), cmp.Or(c.Timeout, Patience))
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := c.prepare(ctx, t)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	exited, err := launch(cmd)
	must(t, err, "start %s", c)
	<-exited
	result := Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
	must(t, ctx.Err(), "%s did not finish: %s", c, result)
	rejectRaces(t, c, result.Stderr)
	return result
}

// Output runs a command that must succeed and returns its standard output.
func Output(t T, c Command) string {
	t.Helper()
	result := Run(t, c)
	if result.Code != 0 {
		t.Fatalf("%s: %s", c, result)
	}
	return result.Stdout
}

func (c Command) prepare(ctx context.Context, t T) *exec.Cmd {
	t.Helper()
	path := c.Program
	if !filepath.IsAbs(path) {
		path = Program(t, path)
	}
	cmd := exec.CommandContext(ctx, path, c.Args...)
	cmd.Dir = c.Dir
	if c.Stdin != "" {
		cmd.Stdin = strings.NewReader(c.Stdin)
	}
	// A test that forgets --kubeconfig must not reach the developer's cluster.
	cmd.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull, "KUBERNETES_SERVICE_HOST=", "GORACE=atexit_sleep_ms=0")
	cmd.Env = append(cmd.Env, c.Env...)
	cmd.SysProcAttr = childAttributes()
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// launch starts cmd and returns a channel that is closed once it has exited.
func launch(cmd *exec.Cmd) (<-chan struct{}, error) {
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The parent-death signal follows the thread that forked, not the process.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Callers read the outcome from ProcessState.
		}
	}()
	return exited, <-started
}

// rejectRaces fails t for a race in a child, whose exit code may not show it.
func rejectRaces(t T, c Command, output string) {
	t.Helper()
	if _, report, found := strings.Cut(output, "WARNING: DATA RACE"); found {
		t.Errorf("data race in %s:%s", c, report)
	}
}
