// Package render writes a Report for people and for programs.
package render

import (
	"encoding/json"
	"io"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// JSON writes a Report in its stable JSON form.
func JSON(w io.Writer, report *finding.Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
