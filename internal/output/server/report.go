package server

import (
	"bytes"
	"net/http"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/render"
)

// encodedReport is a Report as JSON, or why it could not be encoded.
type encodedReport struct {
	body []byte
	err  error
}

func encodeReport(report *v1.Report) encodedReport {
	var body bytes.Buffer
	err := render.JSON(&body, report)
	return encodedReport{body.Bytes(), err}
}

// serveReport encodes the latest Report once, because a slow reader holds its
// buffer until it has read all of it.
func (o Options) serveReport() func(http.ResponseWriter, *v1.Report) {
	shared := finding.OncePerReport(func(report *finding.Report) encodedReport { return encodeReport(&report.Report) })
	encode := func(report *v1.Report) encodedReport {
		if latest, err := o.Latest(); err == nil && report == &latest.Report {
			return shared(latest)
		}
		// The answer about a node, or an outdated one, is made for one request.
		return encodeReport(report)
	}
	return func(w http.ResponseWriter, report *v1.Report) {
		encoded := encode(report)
		if encoded.err != nil {
			reply(w, http.StatusInternalServerError, "cannot encode the report: "+encoded.err.Error())
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		// An error here means that the client has gone.
		_, _ = w.Write(encoded.body)
	}
}
