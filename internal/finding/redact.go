package finding

import v1 "github.com/holdpoint/holdpoint/api/v1"

// Redact returns no more of a Report than its metrics tell. It lists what is
// kept, so that a field which is added later is left out.
func (r *Report) Redact() *Report {
	redacted := &Report{Report: v1.Report{
		APIVersion: r.APIVersion, Kind: r.Kind, Redacted: true, Node: r.Node,
		Verdict: r.Verdict, Summary: Printable(r.publicSummary()), EvaluatedAt: r.EvaluatedAt, TimeSource: r.TimeSource,
		Findings: make([]v1.Finding, len(r.Findings)), Checks: make([]v1.CheckStatus, len(r.Checks)),
		Totals: r.Totals, Measurements: r.Measurements,
	}}
	for i := range r.Findings {
		f := &r.Findings[i]
		redacted.Findings[i] = v1.Finding{
			Key: f.Key, Severity: f.Severity, State: f.State, Hold: f.Hold, Since: f.Since, Gating: f.Gating, Stale: f.Stale,
			Evidence: []string{}, Runbook: f.Runbook, ExplainedBy: f.ExplainedBy,
		}
	}
	for i, check := range r.Checks {
		redacted.Checks[i] = v1.CheckStatus{Name: check.Name, Status: check.Status, Waived: check.Waived}
	}
	if r.Gate != nil {
		redacted.Gate = &v1.Gate{Upgradeable: r.Gate.Upgradeable, Reason: r.Gate.Reason, Message: redacted.Summary}
	}
	return redacted
}

// publicSummary names no pod, and quotes no error.
func (r *Report) publicSummary() string {
	switch {
	case r.Verdict == v1.Safe:
		return r.describeSafe()
	case r.Verdict == v1.Unknown && r.Blind():
		return "Holdpoint cannot read all that it needs"
	case r.hasFinding(r.Verdict):
		return r.describe(r.Verdict)
	case r.Verdict == v1.Blocked:
		return "a pod is being moved"
	}
	return "Holdpoint cannot tell"
}

// HowToSeeAll is the advice for the reader of a redacted Report.
const HowToSeeAll = "to see all, ask through `kubectl port-forward`, or have the exporter authenticate its callers or run with --web.public"
