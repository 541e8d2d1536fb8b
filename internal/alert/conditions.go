package alert

import (
	"maps"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// The thresholds in the mixin's expressions.
const (
	staleAfter      = 2 * time.Minute
	moveFailedLasts = time.Hour
)

// identity stands for an alert's labels.
type identity struct {
	ruleID
	finding.Key
}

// labels returns those that the rule's expression would give.
func (id identity) labels() map[string]string {
	labels := map[string]string{
		"workload_namespace": id.Workload.Namespace,
		"workload_kind":      id.Workload.Kind,
		"workload":           id.Workload.Name,
		"check":              id.Check,
		"reason":             string(id.Reason),
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	return labels
}

// detail is what a direct alert can say and a rule cannot, since metrics carry no text.
type detail struct {
	message string
	remedy  finding.Remedy
}

// conditions returns what the mixin's expressions would, given the Report's metrics.
func conditions(report *finding.Report, now time.Time) map[identity]detail {
	met := map[identity]detail{}
	for i := range report.Findings {
		if f := &report.Findings[i]; f.State == finding.Firing {
			id := ruleID{alert: f.Reason.Alert(), blocking: f.Severity == finding.Blocker && f.Gating}
			met[identity{id, f.Key}] = detail{message: f.Message, remedy: f.Remedy}
		}
	}
	add := func(alert string, key finding.Key, message string) {
		met[identity{ruleID{alert: alert}, key}] = detail{message: finding.Printable(message)}
	}
	if report.Gate != nil && report.Gate.Upgradeable != finding.GateOpen {
		add("HoldpointGateClosed", finding.Key{}, report.Gate.Message)
	}
	for _, check := range report.Checks {
		if check.Status == finding.Failed {
			add("HoldpointCheckFailing", finding.Key{Check: check.Name}, check.Note)
		}
	}
	// Files are judged as of their own time, which says nothing about the exporter.
	if report.TimeSource == finding.TimeFromClock && now.Sub(report.EvaluatedAt) > staleAfter {
		add("HoldpointEvaluationStale", finding.Key{}, "")
	}
	if len(report.Notices) > 0 {
		add("HoldpointExporterDegraded", finding.Key{}, strings.Join(report.Notices, "; "))
	}
	for _, move := range report.Moves {
		if move.Failed && now.Sub(move.Ended) < moveFailedLasts {
			add("HoldpointMoveFailed", finding.Key{Workload: move.Workload}, move.Detail)
		}
	}
	return met
}
