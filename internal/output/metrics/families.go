package metrics

import (
	"cmp"
	"io"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// WriteText writes a Report's metrics in the text format.
func WriteText(w io.Writer, report *finding.Report) error {
	for _, family := range familiesOf(report) {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}

// familiesOf returns the gauges that have samples, in name order. It uses no
// registry, which would fail the whole scrape over one repeated series.
func familiesOf(report *finding.Report) []*dto.MetricFamily {
	var families []*dto.MetricFamily
	for _, gauge := range Gauges() {
		if family := gauge.family(report); len(family.GetMetric()) > 0 {
			families = append(families, family)
		}
	}
	slices.SortFunc(families, compareFamilies)
	return families
}

func compareFamilies(a, b *dto.MetricFamily) int { return cmp.Compare(a.GetName(), b.GetName()) }

func (g Gauge) family(report *finding.Report) *dto.MetricFamily {
	family := &dto.MetricFamily{Name: &g.Name, Help: &g.Help, Type: dto.MetricType_GAUGE.Enum()}
	names := g.labelNames()
	// Most values recur, and a pair takes more memory than its text.
	pairs := map[[2]string]*dto.LabelPair{}
	g.samples(report, func(w v1.Workload, value float64, values ...string) {
		if g.PerWorkload {
			values = append([]string{w.Namespace, w.Kind, w.Name}, values...)
		}
		labels := make([]*dto.LabelPair, len(names))
		for i := range names {
			key := [2]string{names[i], values[i]}
			if pairs[key] == nil {
				pairs[key] = &dto.LabelPair{Name: &names[i], Value: new(finding.LabelValue(values[i]))}
			}
			labels[i] = pairs[key]
		}
		slices.SortFunc(labels, func(a, b *dto.LabelPair) int { return cmp.Compare(a.GetName(), b.GetName()) })
		family.Metric = append(family.Metric, &dto.Metric{Label: labels, Gauge: &dto.Gauge{Value: &value}})
	})
	return family
}
