// Package mixin tests the monitoring mixin with promtool, and holds the reasons,
// the rules, the runbooks, the metrics and direct alerting to each other.
package mixin

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/runbooks"
	"github.com/holdpoint/holdpoint/test/lab"
)

const (
	rulesFile     = "../../jsonnet/generated/alerts.yaml"
	dashboardFile = "../../jsonnet/generated/dashboard.json"
	findingTests  = "../../jsonnet/generated/findings_test.yaml"
	exporterTests = "../../jsonnet/tests/exporter_test.yaml"
)

type rule struct {
	Alert, Expr         string
	Labels, Annotations map[string]string
}

type ruleFile struct{ Groups []struct{ Rules []rule } }

func (f ruleFile) rules() []rule {
	var rules []rule
	for _, group := range f.Groups {
		rules = append(rules, group.Rules...)
	}
	return rules
}

type dashboard struct {
	Panels []struct{ Targets []struct{ Expr string } }
}

func (d dashboard) queries() []string {
	var queries []string
	for _, panel := range d.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	return queries
}

// testFile is the input of `promtool test rules`.
type testFile struct {
	RuleFiles []string   `json:"rule_files"`
	Tests     []testCase `json:"tests"`
}

type testCase struct {
	Name        string      `json:"name"`
	Interval    string      `json:"interval"`
	InputSeries []series    `json:"input_series"`
	AlertTests  []alertTest `json:"alert_rule_test"`
}

type series struct {
	Series string `json:"series"`
	Values string `json:"values"`
}

type alertTest struct {
	EvalTime  string          `json:"eval_time"`
	Alertname string          `json:"alertname"`
	Alerts    []expectedAlert `json:"exp_alerts"`
}

type expectedAlert struct {
	Labels      map[string]string `json:"exp_labels"`
	Annotations map[string]string `json:"exp_annotations"`
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func promtool(t *testing.T, args ...string) {
	t.Helper()
	lab.Output(t, lab.Command{Program: "promtool", Args: args})
}

func TestPromtool(t *testing.T) {
	t.Parallel()
	promtool(t, "check", "rules", "--lint-fatal", rulesFile)
	promtool(t, "test", "rules", findingTests, exporterTests)
}

func TestGoOnlyReasonsAlertsAndRunbooksMatchOneToOne(t *testing.T) {
	want := []string{
		"HoldpointGateClosed", "HoldpointCheckFailing", "HoldpointEvaluationStale",
		"HoldpointMoveFailed", "HoldpointExporterDegraded", "HoldpointExporterAbsent",
		"HoldpointGuardHolding", "HoldpointGuardUnreachable",
	}
	for _, reason := range finding.Reasons() {
		want = append(want, reason.Alert())
	}
	slices.Sort(want)
	alerts := map[string]bool{}
	for _, rule := range decode[ruleFile](t, read(t, rulesFile)).rules() {
		alerts[rule.Alert] = true
		if link := rule.Annotations["runbook_url"]; !strings.HasSuffix(link, "/runbooks/"+rule.Alert+".md") {
			t.Errorf("%s links to %q", rule.Alert, link)
		}
		if description := rule.Annotations["description"]; !regexp.MustCompile("`(holdpoint|kubectl) [^`]+`").MatchString(description) {
			t.Errorf("%s has no command to paste: %q", rule.Alert, description)
		}
	}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(alerts))); diff != "" {
		t.Errorf("alerts (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(want, runbooks.Names()); diff != "" {
		t.Errorf("runbooks (-want +got):\n%s", diff)
	}
}

func TestGoOnlyEveryAlertIsTestedFiringAndQuiet(t *testing.T) {
	fires, quiet := map[string]int{}, map[string]int{}
	for _, file := range []string{findingTests, exporterTests} {
		for _, test := range decode[testFile](t, read(t, file)).Tests {
			for _, check := range test.AlertTests {
				if len(check.Alerts) > 0 {
					fires[check.Alertname]++
				} else {
					quiet[check.Alertname]++
				}
			}
		}
	}
	for _, alert := range runbooks.Names() {
		if fires[alert] == 0 || quiet[alert] == 0 {
			t.Errorf("%s has %d tests that fire and %d that stay quiet", alert, fires[alert], quiet[alert])
		}
	}
}

func TestGoOnlyConfigurationReachesEveryRuleAndPanel(t *testing.T) {
	t.Parallel()
	const program = `local mixin = (import 'jsonnet/mixin.libsonnet') + { _config+:: {
	  holdpointSelector: 'job="ours"',
	  clusterLabel: 'site',
	  severities: { blocker: 'page', advice: 'ticket', exporter: 'chat' },
	  severityOverrides+: { HoldpointSingleZone: 'none' },
	  alertLabels: { team: 'platform' },
	  runbookBaseURL: 'https://example.com/help/',
	  externalURL: 'https://example.com/page/',
	} };
	{ alerts: mixin.prometheusAlerts, dashboard: mixin.grafanaDashboards['holdpoint.json'] }`
	output := lab.Output(t, lab.Command{
		Program: "go",
		Args:    []string{"tool", "-modfile=test/tools/go.mod", "jsonnet", "--exec", program},
		Dir:     lab.Path(t),
	})
	rendered := decode[struct {
		Alerts    ruleFile
		Dashboard dashboard
	}](t, output)

	queries, severities := rendered.Dashboard.queries(), map[string]int{}
	for _, rule := range rendered.Alerts.rules() {
		queries = append(queries, rule.Expr)
		severities[rule.Labels["severity"]]++
		if rule.Labels["team"] != "platform" || rule.Annotations["runbook_url"] != "https://example.com/help/"+rule.Alert+".md" {
			t.Errorf("%s has %v and %v", rule.Alert, rule.Labels, rule.Annotations)
		}
		isFinding := strings.Contains(rule.Expr, "holdpoint_finding{")
		if link := rule.Annotations["finding_url"]; strings.HasPrefix(link, "https://example.com/page/?namespace=") != isFinding {
			t.Errorf("%s has the finding_url %q", rule.Alert, link)
		}
	}
	ordinary := len(finding.Reasons()) - 2
	if want := map[string]int{"page": ordinary, "ticket": ordinary, "chat": 6, "critical": 2, "warning": 2, "none": 2}; !maps.Equal(severities, want) {
		t.Errorf("rules by severity = %v, want %v", severities, want)
	}
	for _, query := range queries {
		if strings.Count(query, "holdpoint_") != strings.Count(query, `{job="ours"`) ||
			strings.Count(query, " by (") != strings.Count(query, " by (site") || strings.Contains(query, "cluster=") {
			t.Errorf("the selector or the cluster label is missing from %s", query)
		}
	}
	if strings.Contains(output, "github.com") {
		t.Error("a link still leads to the repository")
	}
}
