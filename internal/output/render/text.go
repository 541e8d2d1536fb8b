package render

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	v1 "github.com/holdpoint/holdpoint/api/v1"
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

// TextOptions say how a Report is written for a person.
type TextOptions struct {
	Colour bool
	// Verbose adds how each check ran, and what each workload's answer rests on.
	Verbose bool
}

// Text writes a Report for a person: the verdict, then each finding.
func Text(w io.Writer, report *finding.Report, options TextOptions) error {
	p := printer{out: bufio.NewWriter(w), report: report, colour: options.Colour, verbose: options.Verbose}
	p.whole()
	return p.out.Flush()
}

type printer struct {
	out             *bufio.Writer
	report          *finding.Report
	colour, verbose bool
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

func styleOf(verdict v1.Verdict) style {
	switch verdict {
	case v1.Blocked:
		return red
	case v1.Unknown:
		return magenta
	case v1.Settling:
		return yellow
	default:
		return green
	}
}

// whole writes the printer's Report.
func (p printer) whole() {
	r := p.report
	p.line("", styleOf(r.Verdict), headline(r))
	p.line("  ", plain, r.Summary)
	for _, remark := range remarks(r, p.verbose) {
		p.line("  ", remark.style, remark.text)
	}
	p.effects()
	explained := r.Explained()
	for _, f := range r.Unexplained() {
		p.finding(f, explained[f.Key])
	}
	if p.verbose {
		p.bases()
	}
	fmt.Fprintln(p.out)
	for _, line := range provenance(r, p.verbose) {
		p.line("", faint, line)
	}
}

func (p printer) bases() {
	for i, w := range p.report.Workloads {
		if i == 0 {
			p.line("\n", bold, "What each answer rests on:")
		}
		p.line("  ", plain, w.Workload.String()+": "+DescribeBasis(w))
		for _, member := range w.Members {
			p.line("    ", plain, DescribeMember(member))
		}
	}
}

func (p printer) finding(f *v1.Finding, explained []*v1.Finding) {
	const more = "            "
	heading := bold
	if verdict := f.Verdict(); verdict != v1.Safe {
		heading = styleOf(verdict)
	}
	fmt.Fprintln(p.out)
	p.line("", heading, fmt.Sprintf("%s  %s %s  [%s]", f.Reason, f.Workload.Kind, f.Workload, strings.Join(qualifiers(f), ", ")))
	if f.Message != "" {
		p.line("  ", plain, f.Message)
	}
	if f.File != "" {
		p.line("  File:     ", plain, fmt.Sprintf("%s:%d", f.File, f.Line))
	}
	if !f.Since.IsZero() {
		p.line("  Since:    ", plain, since(p.report, f))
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
	if f.Reason != finding.ReadinessProbeMissing {
		p.line("  Runbook:  ", faint, "holdpoint explain "+string(f.Reason))
	}
}
