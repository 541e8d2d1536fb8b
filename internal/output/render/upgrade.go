package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// UpgradeUnderWay says how far an upgrade has come.
func UpgradeUnderWay(u *v1.UpgradeProgress) string {
	return fmt.Sprintf("upgrade %s has finished %s, and is at %s", u.Name, finding.Plural(u.Finished, "node"), finding.List(u.Nodes))
}

// RecordText writes the record of a drain or an upgrade for a person.
func RecordText(w io.Writer, record *v1.UpgradeRecord, colour bool) error {
	p := printer{out: bufio.NewWriter(w), colour: colour}
	heading := green
	if record.Stopped != "" {
		heading = red
	}
	p.line("", heading, recordHeading(record))
	for _, fact := range recordFacts(record) {
		p.line("  ", plain, fact)
	}
	for _, rows := range [][][]string{nodeRows(record), costRows(record)} {
		if len(rows) == 1 {
			continue
		}
		fmt.Fprintln(p.out)
		table := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
		for _, row := range rows {
			for i := range row {
				row[i] = finding.Printable(row[i])
			}
			fmt.Fprintln(table, strings.Join(row, "\t"))
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	return p.out.Flush()
}

// RecordMarkdown writes the record for a change ticket.
func RecordMarkdown(w io.Writer, record *v1.UpgradeRecord) error {
	m := markdown{out: bufio.NewWriter(w)}
	m.heading(1, recordHeading(record))
	m.list(recordFacts(record))
	for _, rows := range [][][]string{nodeRows(record), costRows(record)} {
		if len(rows) > 1 {
			m.table(rows)
		}
	}
	return m.out.Flush()
}

func recordHeading(record *v1.UpgradeRecord) string {
	what := "Drain"
	if record.Name != "" {
		what = "Upgrade " + record.Name
	}
	if record.Stopped != "" {
		return what + " stopped"
	}
	return what + " finished"
}

func recordFacts(record *v1.UpgradeRecord) []string {
	var facts []string
	add := func(applies bool, text string) {
		if applies {
			facts = append(facts, text)
		}
	}
	took := fmt.Sprintf("Began at %s and took %s", record.Began.Format(time.RFC3339), record.Ended.Sub(record.Began))
	if record.ForetoldSeconds > 0 {
		took += "; " + Roughly(record.ForetoldSeconds) + " was foretold"
	}
	add(record.Stopped != "", "Why: "+record.Stopped)
	add(record.Cordoned != nil, "Cordoned: "+strings.Join(record.Cordoned, ", "))
	add(record.Remaining != nil, "Not finished: "+finding.List(record.Remaining))
	add(record.Stopped != "", "To go on, run the same command again.")
	add(record.Joined != nil, "Left alone, as they joined after the upgrade began: "+finding.List(record.Joined))
	add(record.Cluster != v1.Cluster{}, "Cluster: "+describeCluster(record.Cluster))
	add(true, took)
	add(len(record.Costs) == 0, "No outage, downtime or failover was foretold or seen.")
	return facts
}

func nodeRows(record *v1.UpgradeRecord) [][]string {
	clock := func(t time.Time) string {
		if t.IsZero() {
			return "-"
		}
		return t.Format(time.TimeOnly)
	}
	rows := [][]string{{"Node", "Cordoned (UTC)", "Drained", "Upgraded", "Finished"}}
	for _, node := range record.Nodes {
		rows = append(rows, []string{node.Name, clock(node.Cordoned), clock(node.Drained), clock(node.Upgraded), clock(node.Finished)})
	}
	for i := range rows {
		if record.Name == "" {
			rows[i] = rows[i][:3]
		}
	}
	return rows
}

func costRows(record *v1.UpgradeRecord) [][]string {
	rows := [][]string{{"Workload", "What", "Foretold", "Seen"}}
	for _, cost := range record.Costs {
		foretold := "NOT FORETOLD"
		if cost.ForetoldSeconds > 0 {
			foretold = "about " + Roughly(cost.ForetoldSeconds)
		} else if cost.Foretold {
			foretold = "yes"
		}
		var seen []string
		for _, sighting := range cost.Seen {
			switch at := sighting.Began.Format(time.TimeOnly); {
			case sighting.Ended.IsZero():
				seen = append(seen, "since "+at)
			case cost.Kind == v1.CostFailover:
				seen = append(seen, "at "+at)
			default:
				seen = append(seen, fmt.Sprintf("%s from %s", sighting.Ended.Sub(sighting.Began), at))
			}
		}
		rows = append(rows, []string{cost.Workload.String(), string(cost.Kind), foretold, cmp.Or(strings.Join(seen, ", "), "no")})
	}
	return rows
}
