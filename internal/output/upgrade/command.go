package upgrade

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// Command is a user's line for sh. Names reach it only through its environment.
type Command struct{ flag, line string }

// firstProgram matches a line that begins with a plain word, after any assignments.
var firstProgram = regexp.MustCompile(`^\s*(?:\w+=[^\s'"$(]*\s+)*([\w./+-]+)(?:[\s;&|]|$)`)

// NewCommand refuses a line that sh cannot read, or whose first program does not exist.
func NewCommand(ctx context.Context, flag, line string) (*Command, error) {
	if strings.TrimSpace(line) == "" {
		return nil, fmt.Errorf("%s is empty; give the command", flag)
	}
	if output, err := exec.CommandContext(ctx, "sh", "-n", "-c", line).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: sh cannot run it: %s (%w)", flag, strings.TrimSpace(string(output)), err)
	}
	const findProgram = `found=$(command -v "$1") && case $found in */*) test -f "$found" && test -x "$found"; esac`
	if match := firstProgram.FindStringSubmatch(line); match != nil && exec.CommandContext(ctx, "sh", "-c", findProgram, "sh", match[1]).Run() != nil {
		return nil, fmt.Errorf("%s: there is no program %q that you may run", flag, match[1])
	}
	return &Command{flag, line}, nil
}

func (c *Command) run(ctx context.Context, output io.Writer, env ...string) error {
	// A terminal sends Ctrl-C to the command as well, which must not be left halfway.
	cmd := exec.CommandContext(ctx, "sh", "-c", "trap '' INT\n"+c.line)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), output, output
	// Something that the command has left running may hold its output open.
	cmd.WaitDelay = time.Second
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%w, and the shell of %s was ended; what it started may still run", context.Cause(ctx), c.flag)
	default:
		return fmt.Errorf("%s failed: %w", c.flag, err)
	}
}
