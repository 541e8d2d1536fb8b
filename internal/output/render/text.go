package render

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// style is an ANSI graphic rendition.
type style string

const (
	plain   style = ""
	bold    style = "1"
	faint   style = "2"
	red     style = "1;31"
	green   style = "1;32"
	yellow  style = "1;33"
	magenta style = "1;35"
	cyan    style = "36"
)

// Text writes a Report for a person: the verdict, then each finding.
func Text(w io.Writer, report *finding.Report, colour bool) error {
	p := printer{out: bufio.NewWriter(w), report: report, colour: colour}
	p.verdict()
	explained := report.Explained()
	for _, f := range report.Unexplained() {
		p.finding(f, explained[f.Key])
	}
	p.footer()
	return p.out.Flush()
}

type printer struct {
	out    *bufio.Writer
	report *finding.Report
	colour bool
}

// line writes one line. Everything passes through Printable, as a Report can
// come from a server and its names from a file.
func (p printer) line(label string, s style, text string) {
	text = finding.Printable(text)
	if p.colour && s != plain {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	fmt.Fprintln(p.out, label+text)
}

func styleOf(verdict finding.Verdict) style {
	switch verdict {
	case finding.Blocked:
		return red
	case finding.Unknown:
		return magenta
	case finding.Settling:
		return yellow
	default:
		return green
	}
}

func (p printer) verdict() {
	r := p.report
	scope := ""
	if r.Node != "" {
		scope = " for node " + r.Node
	}
	p.line("", styleOf(r.Verdict), fmt.Sprintf("Verdict%s: %s", scope, r.Verdict))
	p.line("  ", plain, r.Summary)
	if r.Gate != nil {
		p.line("  ", plain, fmt.Sprintf("gate: Upgradeable=%s (%s)", r.Gate.Upgradeable, r.Gate.Reason))
	}
	p.shortfalls()
	for _, spot := range r.BlindSpots {
		switch {
		case spot.Waived:
			p.line("  ", plain, "not known, waived: "+spot.Message)
		case spot.Message != r.Summary:
			p.line("  ", plain, "not known: "+spot.Message)
		}
	}
	for _, notice := range r.Notices {
		p.line("  ", yellow, "notice: "+notice)
	}
	if move, ok := r.MoveUnderWay(); ok {
		p.line("  ", plain, fmt.Sprintf("moving pod %s of %s, step %s, for %s", move.Pod, move.Workload, move.Step, p.age(move.Started)))
	}
}

// shortfalls names the checks that ran on less than they wanted, or not at
// all. Those with the same cause share a line.
func (p printer) shortfalls() {
	said := map[string]bool{}
	for i, check := range p.report.Checks {
		if check.Status != finding.Partial && check.Status != finding.Failed || said[check.Name] {
			continue
		}
		var names []string
		for _, other := range p.report.Checks[i:] {
			if other.Status == check.Status && other.Note == check.Note && other.Waived == check.Waived {
				names, said[other.Name] = append(names, other.Name), true
			}
		}
		status := string(check.Status)
		if check.Waived {
			status += ", waived"
		}
		p.line("  ", plain, fmt.Sprintf("%s (%s): %s", status, strings.Join(names, ", "), check.Note))
	}
}

func (p printer) finding(f *finding.Finding, explained []*finding.Finding) {
	const more = "            "
	heading := bold
	if verdict := f.Verdict(); verdict != finding.Safe {
		heading = styleOf(verdict)
	}
	fmt.Fprintln(p.out)
	p.line("", heading, fmt.Sprintf("%s  %s %s  [%s]", f.Reason, f.Workload.Kind, f.Workload, strings.Join(qualifiers(f), ", ")))
	p.line("  ", plain, f.Message)
	since := fmt.Sprintf("%s (%s)", f.Since.Format(time.RFC3339), p.age(f.Since))
	if !f.FiresAt.IsZero() {
		since += "; fires in " + duration.HumanDuration(f.FiresAt.Sub(p.report.EvaluatedAt)) + " unless it makes progress"
	}
	if !f.Since.IsZero() {
		p.line("  Since:    ", plain, since)
	}
	if f.Waiver != nil {
		p.line("  Waived:   ", plain, Waiver(f.Waiver))
	}
	label := "  Evidence: "
	for _, evidence := range f.Evidence {
		p.line(label, plain, evidence)
		label = more
	}
	label = "  Explains: "
	for _, other := range explained {
		p.line(label, plain, fmt.Sprintf("%s of the %s check [%s]", other.Reason, other.Check, strings.Join(qualifiers(other), ", ")))
		label = more
	}
	label = "  Remedy:   "
	for _, line := range f.Remedy.Lines() {
		if line.Command {
			p.line(more+"  ", cyan, line.Text)
		} else {
			p.line(label, plain, line.Text)
		}
		label = more
	}
	p.line("  Runbook:  ", faint, "holdpoint explain "+string(f.Reason))
}

// qualifiers are the words that say how much a finding counts.
func qualifiers(f *finding.Finding) []string {
	words := []string{string(f.Severity), string(f.State)}
	if f.Hold == finding.HeldByCordon {
		words[1] += " by a cordon"
	}
	if f.Stale {
		words = append(words, "stale")
	}
	if !f.Gating {
		words = append(words, "outside the gate")
	}
	return words
}

// Waiver gives a waiver's reason, its end and who asked for it.
func Waiver(w *finding.Waiver) string {
	switch {
	case w.Expires.IsZero():
		return w.Why
	case w.By == "":
		return fmt.Sprintf("%s (until %s)", w.Why, w.Expires.Format(time.RFC3339))
	}
	return fmt.Sprintf("%s (by %s, until %s)", w.Why, w.By, w.Expires.Format(time.RFC3339))
}

func (p printer) age(since time.Time) string {
	return duration.HumanDuration(max(p.report.EvaluatedAt.Sub(since), 0))
}

func (p printer) footer() {
	r := p.report
	fmt.Fprintln(p.out)
	var statuses []string
	for _, check := range r.Checks {
		statuses = append(statuses, check.Name+" "+string(check.Status))
	}
	p.line("", faint, "Checks: "+strings.Join(statuses, ", "))
	for _, check := range r.Checks {
		if check.Status == finding.OK && check.Note != "" {
			p.line("  ", faint, check.Name+": "+check.Note)
		}
	}
	p.line("", faint, fmt.Sprintf("Read %s, %s and %s%s.",
		finding.Plural(r.Totals.Workloads, "stateful workload"), finding.Plural(r.Totals.Pods, "pod"), finding.Plural(r.Totals.Nodes, "node"),
		asOf(r)))
}

func asOf(r *finding.Report) string {
	if r.EvaluatedAt.IsZero() {
		return ". The input holds no time, so no age is known"
	}
	return " as of " + r.EvaluatedAt.Format(time.RFC3339) + explainTime(r.TimeSource)
}

func explainTime(source finding.TimeSource) string {
	switch source {
	case finding.TimeFromFlag:
		return ", the time given by --now"
	case finding.TimeFromRecord:
		return ", the time that the input records"
	case finding.TimeFromEvidence:
		return ", the newest event in the input. Ages are lower bounds; --now sets the time"
	default:
		return ""
	}
}
