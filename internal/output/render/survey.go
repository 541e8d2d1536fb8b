package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
)

// SurveyText writes the rebalancer's plans for a person.
func SurveyText(w io.Writer, survey *relocate.Survey, colour bool) error {
	p := printer{out: bufio.NewWriter(w), colour: colour}
	for i := range survey.Plans {
		p.plan(&survey.Plans[i])
		fmt.Fprintln(p.out)
	}
	for _, unknown := range survey.Unknown {
		p.line("", magenta, "Not known: "+unknown)
	}
	switch {
	case len(survey.Plans) > 0:
		p.line("", faint, "Nothing was changed.")
	case survey.Unknown == nil:
		p.line("", green, "No workload is badly spread.")
	}
	return p.out.Flush()
}

func (p printer) plan(planned *relocate.Plan) {
	p.line("", bold, fmt.Sprintf("%s (%s): %s", planned.Workload, planned.Workload.Kind, planned.Reason))
	p.line("  ", plain, planned.Message)
	switch m := planned.Move; {
	case m == nil:
		p.line("  Move:     ", plain, "none would help, since no replica shares a node or is stranded by its volume")
	case m.Obstacle == "":
		p.move(m)
	}
	if planned.Refusal != "" {
		p.line("  Not now:  ", yellow, planned.Refusal)
	}
	for _, caution := range planned.Cautions {
		p.line("  Caution:  ", yellow, caution)
	}
	const indent = "            "
	label := "  Remedy:   "
	for _, line := range planned.Remedy.Lines() {
		if line.Command {
			p.line(indent+"  ", cyan, line.Text)
		} else {
			p.line(label, plain, line.Text)
		}
		label = indent
	}
}

func (p printer) move(m *relocate.Move) {
	p.line("  Move:     ", plain, fmt.Sprintf("pod %s, from %s", m.Pod, cmp.Or(m.From, "no node")))
	p.line("  To:       ", plain, cmp.Or(finding.List(m.To), "a node that the autoscaler adds"))
	if m.Fence != nil {
		p.line("  Fence:    ", plain, finding.List(m.Fence))
	}
	if m.Drop == nil {
		p.line("  Volumes:  ", green, "follow the pod")
	}
	for _, loss := range m.Drop {
		p.line("  Deletes:  ", red, fmt.Sprintf("claim %s (volume %s, reclaim policy %s)", loss.Claim, loss.Volume, cmp.Or(loss.Reclaim, "unknown")))
	}
}
