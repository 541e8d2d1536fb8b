package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// FleetText writes the Reports of several clusters for a person: a line for
// each, and then in full those that have more to say.
func FleetText(w io.Writer, list *v1.ReportList, options TextOptions) error {
	p := printer{out: bufio.NewWriter(w), colour: options.Colour, verbose: options.Verbose}
	p.line("", styleOf(list.Verdict), fleetHeadline(list))
	p.line("", plain, "")

	// The table is laid out before it is coloured, or the escapes would count as width.
	var laidOut strings.Builder
	table := tabwriter.NewWriter(&laidOut, 0, 0, 3, ' ', 0)
	for _, row := range fleetRows(list) {
		for i := range row {
			row[i] = finding.Printable(row[i])
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	lines := strings.Split(laidOut.String(), "\n")
	p.line("", faint, lines[0])
	for i := range list.Items {
		p.line("", styleOf(list.Items[i].Verdict), lines[i+1])
	}

	for _, report := range worthDetail(list) {
		p.report = report
		p.line("", plain, "")
		p.line("", bold, "=== "+report.Cluster.Name)
		p.whole()
	}
	return p.out.Flush()
}

// FleetMarkdown writes the same as FleetText, for a ticket.
func FleetMarkdown(w io.Writer, list *v1.ReportList) error {
	m := markdown{out: bufio.NewWriter(w)}
	m.heading(1, fleetHeadline(list))
	m.table(fleetRows(list))
	for _, report := range worthDetail(list) {
		m.heading(2, report.Cluster.Name+": "+string(report.Verdict))
		m.report(3, report)
	}
	return m.out.Flush()
}

func fleetHeadline(list *v1.ReportList) string {
	return fmt.Sprintf("Verdict for %s: %s", finding.Plural(len(list.Items), "cluster"), list.Verdict)
}

// fleetRows returns a heading, and a row for each cluster.
func fleetRows(list *v1.ReportList) [][]string {
	rows := [][]string{{"Cluster", "Version", "Verdict", "Summary"}}
	for i := range list.Items {
		r := &list.Items[i]
		rows = append(rows, []string{r.Cluster.Name, cmp.Or(r.Cluster.Version, "-"), string(r.Verdict), r.Summary})
	}
	return rows
}

// worthDetail returns the Reports that say more than their summary, worst first.
func worthDetail(list *v1.ReportList) []*finding.Report {
	var reports []*finding.Report
	for i := range list.Items {
		report := &finding.Report{Report: list.Items[i]}
		someCheckRan := slices.ContainsFunc(report.Checks, v1.CheckStatus.Ran)
		if len(report.Findings) > 0 || (someCheckRan && len(remarks(report, true)) > 0) {
			reports = append(reports, report)
		}
	}
	slices.SortStableFunc(reports, func(a, b *finding.Report) int { return finding.CompareVerdicts(a.Verdict, b.Verdict) })
	return reports
}
