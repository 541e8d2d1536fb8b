package server

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// asOf returns what a Report is worth now. An outdated one keeps its findings,
// but its verdict is unknown and its gate is not open.
func asOf(report *finding.Report, now time.Time) *finding.Report {
	if !report.Outdated(now) {
		return report
	}
	outdated := *report
	outdated.Verdict = finding.Unknown
	outdated.Summary = fmt.Sprintf("the exporter last evaluated %s ago; see `holdpoint explain HoldpointEvaluationStale`",
		duration.HumanDuration(now.Sub(report.EvaluatedAt)))
	if report.Gate != nil && report.Gate.Upgradeable == finding.GateOpen {
		outdated.Gate = &finding.Gate{Upgradeable: finding.GateUnknown, Reason: "VerdictUnknown", Message: outdated.Summary}
	}
	return &outdated
}
