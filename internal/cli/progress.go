package cli

import (
	"fmt"
	"io"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

const (
	// clearLine takes a terminal back to the start of an empty line.
	clearLine = "\r\x1b[K"
	// progressWidth fits a narrow terminal, since a line that wraps cannot be cleared.
	progressWidth = 78
)

// fleetProgress shows each cluster's verdict as it comes, and which are still awaited.
type fleetProgress struct {
	// terminal is nil to show nothing.
	terminal io.Writer
	total    int
}

func (p fleetProgress) show(waiting []string) {
	line := fmt.Sprintf("%d of %d have answered; waiting for %s", p.total-len(waiting), p.total, finding.List(waiting))
	p.replaceLine(finding.Truncate(finding.Printable(line), progressWidth))
}

func (p fleetProgress) answered(report *v1.Report) {
	p.replaceLine(fmt.Sprintf("%s: %s\n", finding.Printable(report.Cluster.Name), report.Verdict))
}

func (p fleetProgress) clear() { p.replaceLine("") }

func (p fleetProgress) replaceLine(text string) {
	if p.terminal != nil {
		fmt.Fprint(p.terminal, clearLine, text)
	}
}
