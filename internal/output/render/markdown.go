package render

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// Markdown writes a Report for a ticket or a pull request.
func Markdown(w io.Writer, report *finding.Report) error {
	m := markdown{out: bufio.NewWriter(w)}
	m.heading(1, headline(report))
	m.report(2, report)
	return m.out.Flush()
}

// report writes all but the headline, with headings of the given level.
func (m markdown) report(level int, r *finding.Report) {
	m.paragraph(r.Summary)
	var facts []string
	for _, remark := range remarks(r, true) {
		facts = append(facts, remark.text)
	}
	m.list(append(facts, provenance(r, true)...))

	if pods := byPod(r.Effects); len(pods) > 0 {
		m.heading(level, "Effects of the drain")
		rows := [][]string{{"Pod", "Workload", "Effects"}}
		for _, pod := range pods {
			rows = append(rows, []string{pod.address(), pod.workload.Kind + " " + pod.workload.Name, pod.describe()})
		}
		m.table(rows)
	}
	explained := r.Explained()
	for _, f := range r.Unexplained() {
		m.heading(level, fmt.Sprintf("%s: %s %s (%s)", f.Reason, f.Workload.Kind, f.Workload, strings.Join(qualifiers(f), ", ")))
		m.paragraph(f.Message)
		m.list(particulars(r, f, explained[f.Key]))
		m.remedy(f.Remedy.Lines())
	}
}

func particulars(r *finding.Report, f *v1.Finding, explained []*v1.Finding) []string {
	var items []string
	if f.File != "" {
		items = append(items, fmt.Sprintf("File: %s:%d", f.File, f.Line))
	}
	if !f.Since.IsZero() {
		items = append(items, "Since: "+since(r, f))
	}
	if f.Waiver != nil {
		items = append(items, "Waived: "+Waiver(f.Waiver))
	}
	for _, evidence := range f.Evidence {
		items = append(items, "Evidence: "+evidence)
	}
	for _, other := range explained {
		items = append(items, fmt.Sprintf("Explains: %s of the %s check (%s)", other.Reason, other.Check, strings.Join(qualifiers(other), ", ")))
	}
	if f.Reason == finding.ReadinessProbeMissing {
		return items
	}
	return append(items, "Runbook: `holdpoint explain "+string(f.Reason)+"`")
}

func (m markdown) remedy(lines []v1.RemedyLine) {
	label := "Remedy: "
	var commands []string
	for _, line := range lines {
		if line.Command {
			commands = append(commands, line.Text)
			continue
		}
		m.commands(commands)
		m.paragraph(label + line.Text)
		commands, label = nil, ""
	}
	m.commands(commands)
}
