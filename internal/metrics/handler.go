package metrics

import (
	"bufio"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/expfmt"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// Handler serves the metrics of the latest Report, which is nil before the
// first evaluation, and then the process's. It writes the text format, which
// every scraper takes, straight from the Report: building and encoding metric
// families takes ten times as long.
func (e *Exporter) Handler(latest func() *finding.Report) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		families, err := e.Registry.Gather()
		if err != nil {
			http.Error(w, "cannot gather metrics: "+err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
		// From here on an error means that the client has gone.
		out := bufio.NewWriterSize(w, 32<<10)
		if report := latest(); report != nil {
			writeText(out, report)
		}
		for _, family := range families {
			_, _ = expfmt.MetricFamilyToText(out, family)
		}
		_ = out.Flush()
	})
}

// writeText writes what expfmt would for Families.
func writeText(out *bufio.Writer, report *finding.Report) {
	gauges := Gauges()
	slices.SortFunc(gauges, func(a, b Gauge) int { return cmp.Compare(a.Name, b.Name) })
	for _, gauge := range gauges {
		gauge.writeText(out, report)
	}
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
	for _, c := range []byte(strings.ToValidUTF8(value, "\ufffd")) {
		switch c {
		case '"', '\\':
			line = append(line, '\\', c)
		case '\n':
			line = append(line, '\\', 'n')
		default:
			line = append(line, c)
		}
	}
	return append(line, '"')
}
