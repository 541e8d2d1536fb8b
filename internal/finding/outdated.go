package finding

import "time"

// outdatedAfter matches the HoldpointEvaluationStale alert. A working exporter
// evaluates every few seconds, even while the API server is down.
const outdatedAfter = 2 * time.Minute

// Outdated reports whether the exporter has stopped evaluating. Files are
// judged as of their own time, so their Report is never outdated.
func (r *Report) Outdated(now time.Time) bool {
	return r.TimeSource == TimeFromClock && now.Sub(r.EvaluatedAt) > outdatedAfter
}
