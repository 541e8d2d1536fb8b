package metrics

import (
	"bufio"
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
	handler := promhttp.HandlerFor(prometheus.GathererFunc(gather), promhttp.HandlerOpts{})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// In the server's own 4 KiB pieces, a third of a scrape's time goes on system calls.
		const pieceSize = 128 << 10
		buffered := bufferedResponse{w, bufio.NewWriterSize(w, pieceSize)}
		handler.ServeHTTP(buffered, r)
		_ = buffered.body.Flush() // It fails only if the scraper has gone.
	})
}

type bufferedResponse struct {
	http.ResponseWriter
	body *bufio.Writer
}

func (r bufferedResponse) Write(p []byte) (int, error) { return r.body.Write(p) }
