package metrics

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// WriteText writes a Report's metrics in the text format, which every scraper
// takes, with the lines that client_golang would write. Building and encoding
// its metric families takes ten times as long.
func WriteText(w io.Writer, report *finding.Report) error {
	gauges := Gauges()
	slices.SortFunc(gauges, func(a, b Gauge) int { return cmp.Compare(a.Name, b.Name) })
	out := bufio.NewWriterSize(w, 32<<10) // It keeps the first error for Flush.
	for _, gauge := range gauges {
		gauge.writeText(out, report)
	}
	return out.Flush()
}

func (g Gauge) writeText(out *bufio.Writer, report *finding.Report) {
	names := g.labelNames()
	sorted := slices.Sorted(slices.Values(names))
	var line []byte
	var values []string
	g.samples(report, func(w finding.Workload, value float64, labels ...string) {
		if line == nil {
			fmt.Fprintf(out, "# HELP %[1]s %[2]s\n# TYPE %[1]s gauge\n", g.Name, g.Help)
		}
		if values = values[:0]; g.PerWorkload {
			values = append(values, w.Namespace, w.Kind, w.Name)
		}
		values = append(values, labels...)
		line = append(line[:0], g.Name...)
		separator := byte('{')
		for _, name := range sorted {
			line = appendLabel(append(line, separator), name, values[slices.Index(names, name)])
			separator = ','
		}
		if len(names) > 0 {
			line = append(line, '}')
		}
		line = append(strconv.AppendFloat(append(line, ' '), value, 'g', -1, 64), '\n')
		_, _ = out.Write(line)
	})
}

func appendLabel(line []byte, name, value string) []byte {
	line = append(append(line, name...), '=', '"')
	for _, c := range []byte(finding.LabelValue(value)) {
		if c == '"' || c == '\\' {
			line = append(line, '\\')
		}
		line = append(line, c)
	}
	return append(line, '"')
}
