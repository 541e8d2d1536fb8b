package metrics

import (
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// Handler serves the process's metrics with those of the latest Report, which
// is nil before the first evaluation. Scrapes of one Report share its families.
func (e *Exporter) Handler(latest func() *finding.Report) http.Handler {
	reportFamilies := finding.OncePerReport(familiesOf)
	gather := func() ([]*dto.MetricFamily, error) {
		families, err := e.Registry.Gather()
		if report := latest(); report != nil {
			families = append(families, reportFamilies(report)...)
			slices.SortFunc(families, compareFamilies)
		}
		return families, err
	}
	return promhttp.HandlerFor(prometheus.GathererFunc(gather), promhttp.HandlerOpts{})
}
