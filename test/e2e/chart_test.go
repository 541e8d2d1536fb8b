package e2e

import (
	"strings"
	"testing"

	"github.com/holdpoint/holdpoint/test/lab"
)

func renderChart(t *testing.T, values string) string {
	t.Helper()
	return lab.Output(t, lab.Command{Program: "helm", Args: []string{
		"template", lab.Path(t, "deploy", "chart"), "--set=image.repository=example.com/holdpoint", "--set=" + values,
	}})
}

// Any budget would hold the last healthy pod while its successor cannot start.
func TestTheChartHasABudgetOnlyOnRequest(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]bool{
		"replicas=2": false,
		"replicas=2,podDisruptionBudget.enabled=true": true,
		"replicas=1,podDisruptionBudget.enabled=true": false,
	} {
		if have := strings.Contains(renderChart(t, values), "kind: PodDisruptionBudget"); have != want {
			t.Errorf("%s: a budget is rendered: %t", values, have)
		}
	}
}

func TestTheChartsAlertsLinkToThePageOnlyIfItIsKnown(t *testing.T) {
	t.Parallel()
	const rules = "monitoring.prometheusRule.enabled=true"
	if rendered := renderChart(t, rules); strings.Contains(rendered, "finding_url") || strings.Contains(rendered, "@EXTERNAL_URL@") {
		t.Errorf("without an external URL the chart renders:\n%s", rendered)
	}
	rendered := renderChart(t, rules+",web.externalURL=https://example.com/holdpoint/")
	for _, want := range []string{`finding_url: "https://example.com/holdpoint/?namespace=`, "--web.external-url=https://example.com/holdpoint/"} {
		if !strings.Contains(rendered, want) {
			t.Errorf("the chart does not render %s", want)
		}
	}
}
