package alert

import (
	"maps"
	"strings"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// These are the thresholds in the mixin's expressions.
const (
	moveFailedLasts = time.Hour
	longGuardHold   = 10 * time.Minute
)

// identity stands for an alert's labels.
type identity struct {
	ruleID
	v1.Key
}

// labels returns those that the rule's expression would give.
func (id identity) labels() map[string]string {
	labels := map[string]string{
		"workload_namespace": finding.LabelValue(id.Workload.Namespace),
		"workload_kind":      finding.LabelValue(id.Workload.Kind),
		"workload":           finding.LabelValue(id.Workload.Name),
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
	for _, f := range report.Unexplained() {
		if f.State == v1.Firing {
			id := ruleID{alert: f.Reason.Alert(), blocking: f.Severity == v1.Blocker && f.Gating}
			met[identity{id, f.Key}] = detail{message: f.Message, remedy: finding.Remedy(f.Remedy)}
		}
	}
	add := func(alert string, key v1.Key, message string) {
		met[identity{ruleID{alert: alert}, key}] = detail{message: finding.Printable(message)}
	}
	if report.Gate != nil && report.Gate.Upgradeable != v1.GateOpen {
		add("HoldpointGateClosed", v1.Key{}, report.Gate.Message)
	}
	for _, check := range report.Checks {
		if check.Status == v1.Failed {
			add("HoldpointCheckFailing", v1.Key{Check: check.Name}, check.Note)
		}
	}
	if report.Outdated(now) {
		add("HoldpointEvaluationStale", v1.Key{}, "")
	}
	if len(report.Notices) > 0 {
		add("HoldpointExporterDegraded", v1.Key{}, strings.Join(report.Notices, "; "))
	}
	for _, move := range report.Moves {
		if move.Failed && now.Sub(move.Ended) < moveFailedLasts {
			add("HoldpointMoveFailed", v1.Key{Workload: move.Workload}, move.Detail)
		}
	}
	if guard := report.Guard; guard != nil {
		if guard.Unreachable != "" {
			add("HoldpointGuardUnreachable", v1.Key{}, guard.Unreachable)
		}
		for _, hold := range guard.Holds {
			if hold.Duration() >= longGuardHold {
				add("HoldpointGuardHolding", v1.Key{Workload: hold.Workload}, hold.Why)
			}
		}
	}
	return met
}
