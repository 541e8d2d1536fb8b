// Reference writes docs/metrics.md from the metrics' own descriptions.
package main

import (
	"fmt"
	"log"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/gate/rebalance"
	"github.com/holdpoint/holdpoint/internal/output/alert"
	"github.com/holdpoint/holdpoint/internal/output/guard"
	"github.com/holdpoint/holdpoint/internal/output/metrics"
)

//go:generate go run .

const file = "../../../../docs/metrics.md"

const page = `<!-- Code generated from the metrics' descriptions by "make generate". DO NOT EDIT. -->

# Metrics

` + "`holdpoint serve` exports these at `/metrics`, on port 9762. **W** stands for the labels %s: " +
	"OpenShift overwrites a label called `namespace`." + `

Every replica exports them all, so aggregate with max or min, as [the alerts](alerts.md) do.

## About the cluster

These come from the latest evaluation. They are absent before the first, and a workload that has gone
leaves no series. ` + "`holdpoint check -o prometheus`" + ` prints them too.

%s
## About the exporter

%s
The Go runtime's and the process's usual metrics are there as well.
`

func main() {
	text, err := reference()
	if err == nil {
		err = os.WriteFile(file, []byte(text), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func reference() (string, error) {
	own, err := exporterMetrics()
	return fmt.Sprintf(page, code(metrics.WorkloadLabels()), table(reportMetrics()), table(own)), err
}

type metric struct{ name, kind, labels, help string }

func reportMetrics() []metric {
	var all []metric
	for _, gauge := range metrics.Gauges() {
		labels := code(gauge.Labels)
		if gauge.PerWorkload {
			labels = strings.TrimSuffix("W, "+labels, ", ")
		}
		all = append(all, metric{gauge.Name, "gauge", labels, gauge.Help})
	}
	return all
}

// exporterMetrics makes, and never runs, each part that registers metrics.
func exporterMetrics() ([]metric, error) {
	registry, logger := metrics.NewExporter().Registry, slog.New(slog.DiscardHandler)
	guard.New(guard.Options{Registerer: registry})
	rebalance.New(rebalance.Options{Registerer: registry, Logger: logger})
	if _, err := alert.NewNotifier(alert.Options{URLs: []string{"http://example.com"}, Resend: time.Minute}, registry, logger); err != nil {
		return nil, err
	}
	families, err := registry.Gather()
	var all []metric
	for _, family := range families {
		if strings.HasPrefix(family.GetName(), "holdpoint_") {
			var labels []string
			for _, pair := range family.GetMetric()[0].GetLabel() {
				labels = append(labels, pair.GetName())
			}
			all = append(all, metric{family.GetName(), strings.ToLower(family.GetType().String()), code(labels), family.GetHelp()})
		}
	}
	return all, err
}

func table(all []metric) string {
	var text strings.Builder
	text.WriteString("| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n")
	for _, m := range all {
		fmt.Fprintf(&text, "| `%s` | %s | %s | %s |\n", m.name, m.kind, m.labels, m.help)
	}
	return text.String()
}

func code(names []string) string {
	quoted := slices.Clone(names)
	for i, name := range quoted {
		quoted[i] = "`" + name + "`"
	}
	return strings.Join(quoted, ", ")
}
