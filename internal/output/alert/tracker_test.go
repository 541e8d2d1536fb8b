package alert

import (
	"slices"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

func blocker(name string) v1.Finding {
	return v1.Finding{
		Key:      v1.Key{Check: finding.CheckRollout, Reason: finding.RolloutStuck, Workload: v1.Workload{Namespace: "shop", Kind: "StatefulSet", Name: name}},
		Severity: v1.Blocker,
		State:    v1.Firing,
		Gating:   true,
		Message:  "Nothing moves.",
		Remedy:   v1.Remedy(finding.Advise("Roll back.")),
	}
}

func reportOf(findings ...v1.Finding) *finding.Report {
	return &finding.Report{Report: v1.Report{Findings: findings}}
}

func TestTrackerFollowsAnAlertsLife(t *testing.T) {
	demoted := blocker("db")
	demoted.Severity = v1.Warning
	closed := &finding.Report{Report: v1.Report{Gate: &v1.Gate{Upgradeable: v1.GateClosed}}}
	tracker, err := NewTracker(nil, "")
	if err != nil {
		t.Fatal(err)
	}
	start := time.Now()
	for _, step := range []struct {
		minute  int
		report  *finding.Report
		changed bool
		want    []string
	}{
		{0, reportOf(blocker("db")), true, []string{"HoldpointRolloutStuck warning firing"}},
		{1, reportOf(blocker("db")), false, []string{"HoldpointRolloutStuck warning firing"}},
		{2, reportOf(demoted), true, []string{"HoldpointRolloutStuck info firing", "HoldpointRolloutStuck warning resolved"}},
		{3, reportOf(blocker("db")), true, []string{"HoldpointRolloutStuck info resolved", "HoldpointRolloutStuck warning firing"}},
		{9, reportOf(), true, []string{"HoldpointRolloutStuck warning resolved"}},
		{14, closed, false, []string{"HoldpointRolloutStuck warning resolved"}},
		{15, reportOf(), false, nil}, // What never fired is not resolved, and its delay starts again.
		{16, closed, false, nil},
		{20, closed, false, nil},
		{21, closed, true, []string{"HoldpointGateClosed info firing"}},
	} {
		changed := tracker.Update(step.report, start.Add(time.Duration(step.minute)*time.Minute))
		var got []string
		for _, alert := range tracker.Alerts() {
			status := "resolved"
			if alert.EndsAt.IsZero() {
				status = "firing"
			}
			got = append(got, alert.Labels["alertname"]+" "+alert.Labels["severity"]+" "+status)
		}
		slices.Sort(got)
		if changed != step.changed || !slices.Equal(got, step.want) {
			t.Errorf("minute %d: changed = %t, alerts = %q; want %t, %q", step.minute, changed, got, step.changed, step.want)
		}
	}
}

func TestTrackerAddsLabelsLinksAndDetail(t *testing.T) {
	tracker, err := NewTracker(map[string]string{"cluster": "east", "severity": "page"}, "https://example.com/holdpoint/")
	if err != nil {
		t.Fatal(err)
	}
	tracker.Update(reportOf(blocker("db")), time.Now())
	alert := tracker.Alerts()[0]
	got := []string{
		alert.Labels["cluster"], alert.Labels["severity"], alert.GeneratorURL, alert.Annotations["finding_url"],
		alert.Annotations["runbook_url"], alert.Annotations["finding"], alert.Annotations["remedy"],
	}
	const link = "https://example.com/holdpoint/?namespace=shop&reason=RolloutStuck&workload=db"
	want := []string{
		"east", "warning", link, link,
		"https://example.com/holdpoint/runbooks/HoldpointRolloutStuck.md", "Nothing moves.", "Roll back.",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAlertsOutlastARestartAndTheirDelay(t *testing.T) {
	rules, err := loadRules()
	if err != nil {
		t.Fatal(err)
	}
	delete(rules, ruleID{alert: "HoldpointExporterAbsent"}) // Only Prometheus can raise it.
	for _, rule := range rules {
		if time.Duration(rule.For)+maxResend >= validity {
			t.Errorf("%s waits %s, so it would lapse and fire again at each restart", rule.Alert, rule.For)
		}
	}
}
