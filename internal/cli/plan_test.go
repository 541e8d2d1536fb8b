package cli

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// interrupter is standard input that presses Ctrl-C when it is read.
type interrupter context.CancelFunc

func (interrupt interrupter) Read([]byte) (int, error) {
	interrupt()
	return 0, io.EOF
}

func TestAnInterruptedPlanIsUnknownAndPrintsNothing(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var stdout, stderr strings.Builder
	err := run(ctx, []string{"plan", "-f", "../../examples/single-point-of-failure.yaml", "-f", "-"}, streams{interrupter(interrupt), &stdout, &stderr})
	if !errors.Is(err, exitFor(v1.Unknown, false)) || stdout.Len() > 0 || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("got %v, %q and %q", err, &stdout, &stderr)
	}
}
