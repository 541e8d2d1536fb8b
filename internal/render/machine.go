// Package render writes a Report for people and for programs.
package render

import (
	"encoding/json"
	"io"

	"github.com/prometheus/common/expfmt"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/metrics"
)

// JSON writes a Report in its stable JSON form.
func JSON(w io.Writer, report *finding.Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// Prometheus writes a Report's metrics in the text format.
func Prometheus(w io.Writer, report *finding.Report) error {
	for _, family := range metrics.Families(report) {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}
