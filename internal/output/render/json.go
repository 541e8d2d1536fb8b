// Package render writes a Report for people and for programs.
package render

import (
	"encoding/json"
	"io"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
)

// JSON writes a Report, a Plan, or the rebalancer's survey, in its stable JSON form.
func JSON[T v1.Report | v1.ReportList | v1.Plan | v1.UpgradeRecord | relocate.Survey](w io.Writer, document *T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}
