// Package render writes a Report for people and for programs.
package render

import (
	"encoding/json"
	"io"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/plan"
)

// JSON writes a Report, or the rebalancer's plans, in its stable JSON form.
func JSON[T finding.Report | plan.Survey](w io.Writer, document *T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}
