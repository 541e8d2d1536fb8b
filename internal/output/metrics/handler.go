package metrics

import (
	"net/http"

	"github.com/prometheus/common/expfmt"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// Handler serves the metrics of the latest Report, which is nil before the
// first evaluation, and then the process's.
func (e *Exporter) Handler(latest func() *finding.Report) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		families, err := e.Registry.Gather()
		if err != nil {
			http.Error(w, "cannot gather metrics: "+err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
		// From here on an error means that the client has gone.
		if report := latest(); report != nil {
			_ = WriteText(w, report)
		}
		for _, family := range families {
			_, _ = expfmt.MetricFamilyToText(w, family)
		}
	})
}
