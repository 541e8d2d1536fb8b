package mixin

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/alert"
	"github.com/holdpoint/holdpoint/internal/output/metrics"
	"github.com/holdpoint/holdpoint/runbooks"
	"github.com/holdpoint/holdpoint/test/lab"
)

// TestDirectAlertsAreTheRulesAlerts plays one history to both: the alerts that
// Holdpoint would post each minute are what promtool must find in its metrics.
func TestDirectAlertsAreTheRulesAlerts(t *testing.T) {
	t.Parallel()
	tracker, err := alert.NewTracker(nil, "")
	if err != nil {
		t.Fatal(err)
	}
	names := slices.DeleteFunc(runbooks.Names(), func(name string) bool { return name == "HoldpointExporterAbsent" })
	test := testCase{Name: "direct alerting", Interval: "1m"}
	reports, fired := history(rand.New(rand.NewPCG(1, 2))), map[string]bool{}
	for minute, report := range reports {
		tracker.Update(report, at(minute))
		firing := firingByName(tracker)
		for _, name := range names {
			fired[name] = fired[name] || len(firing[name]) > 0
			test.AlertTests = append(test.AlertTests, alertTest{EvalTime: fmt.Sprint(minute, "m"), Alertname: name, Alerts: firing[name]})
		}
	}
	for _, name := range names {
		if !fired[name] {
			t.Errorf("%s never fired, so nothing compares it", name)
		}
	}
	test.InputSeries = scrapes(t, reports)

	rules := lab.Path(t, "jsonnet", "generated", "alerts.yaml")
	file, err := yaml.Marshal(testFile{RuleFiles: []string{rules}, Tests: []testCase{test}})
	if err != nil {
		t.Fatal(err)
	}
	promtool(t, "test", "rules", lab.WriteFile(t, "drift_test.yaml", string(file)))
}

// at is a minute of promtool's clock.
func at(minute int) time.Time { return time.Unix(int64(60*minute), 0) }

func firingByName(tracker *alert.Tracker) map[string][]expectedAlert {
	firing := map[string][]expectedAlert{}
	for _, a := range tracker.Alerts() {
		if a.EndsAt.IsZero() {
			delete(a.Annotations, "finding") // Only direct alerts can have it.
			firing[a.Labels["alertname"]] = append(firing[a.Labels["alertname"]], expectedAlert{a.Labels, a.Annotations})
		}
	}
	return firing
}

// history returns a Report for each minute. Its spells are both shorter and
// longer than the rules' delays, and in one of them evaluation stalls.
func history(random *rand.Rand) []*finding.Report {
	var reports []*finding.Report
	for spell, length := range []int{1, 4, 7, 2, 9, 10, 5, 6, 3, 8, 7, 6} {
		report := randomReport(random)
		report.Guard = guardOfSpell(spell)
		for range length {
			evaluated := *report
			evaluated.EvaluatedAt = at(len(reports))
			if stalled := spell == 5; stalled {
				evaluated = *reports[len(reports)-1]
			}
			reports = append(reports, &evaluated)
		}
	}
	return reports
}

func randomReport(random *rand.Rand) *finding.Report {
	workload := func(name string) v1.Workload {
		return v1.Workload{Namespace: "shop", Kind: "StatefulSet", Name: name}
	}
	report := &finding.Report{Report: v1.Report{
		TimeSource: v1.TimeFromClock,
		Gate:       &v1.Gate{Upgradeable: pick(random, v1.GateOpen, v1.GateClosed, v1.GateUnknown)},
		Notices:    pick(random, nil, []string{"one", "two"}),
		Moves: []v1.Move{
			{Workload: workload("failed"), Ended: at(0), Failed: true},
			{Workload: workload("moved"), Ended: at(0)},
		},
	}}
	for _, name := range []string{finding.CheckSpread, finding.CheckZnode, finding.CheckDrain} {
		report.Checks = append(report.Checks, v1.CheckStatus{Name: name, Status: pick(random, finding.Statuses()...), Waived: pick(random, true, false)})
	}
	for _, reason := range finding.Reasons() {
		report.Findings = append(report.Findings, v1.Finding{
			Key:      v1.Key{Check: finding.CheckSpread, Reason: reason, Workload: workload(pick(random, "db", "cache"))},
			Severity: pick(random, v1.Blocker, v1.Blocker, v1.Warning, v1.SeverityUnknown),
			State:    pick(random, v1.Firing, v1.Firing, v1.Firing, v1.Pending, v1.Held, v1.Waived),
			Gating:   pick(random, true, false),
			Stale:    pick(random, true, false),
		})
	}
	return report
}

// guardOfSpell goes through a guard that is off, is cut off, and holds for just
// under and just over the threshold.
func guardOfSpell(spell int) *v1.Guard {
	holding := func(d time.Duration) *v1.Guard {
		db := v1.Workload{Namespace: "shop", Kind: "StatefulSet", Name: "db"}
		return &v1.Guard{Holds: []v1.GuardHold{{Workload: db, Since: at(0), Latest: at(0).Add(d)}, {Workload: db}}}
	}
	return []*v1.Guard{{Unreachable: "no route"}, nil, holding(599 * time.Second), holding(600 * time.Second)}[spell%4]
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// scrapes returns what Prometheus would have stored of the Reports.
func scrapes(t *testing.T, reports []*finding.Report) []series {
	values := map[string][]string{}
	for minute, report := range reports {
		var text strings.Builder
		fmt.Fprintln(&text, "holdpoint_last_evaluation_timestamp_seconds", report.EvaluatedAt.Unix())
		if err := metrics.WriteText(&text, report); err != nil {
			t.Fatal(err)
		}
		for _, sample := range lab.ParseMetrics(t, text.String()) {
			name := sample.Metric.String()
			if values[name] == nil {
				values[name] = slices.Repeat([]string{"stale"}, len(reports))
			}
			values[name][minute] = sample.Value.String()
		}
	}
	var all []series
	for _, name := range slices.Sorted(maps.Keys(values)) {
		all = append(all, series{Series: name, Values: strings.Join(values[name], " ")})
	}
	return all
}
