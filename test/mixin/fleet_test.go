package mixin

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdpoint/holdpoint/test/lab"
)

func TestTheDashboardShowsEachClustersVerdict(t *testing.T) {
	t.Parallel()
	var query string
	for _, expr := range decode[dashboard](t, read(t, dashboardFile)).queries() {
		if strings.Contains(expr, "last_over_time") {
			query = strings.ReplaceAll(expr, "$cluster", ".*")
		}
	}
	// The values count from safe (0) to blocked (3), and unknown is 2.
	promtool(t, "test", "rules", lab.WriteFile(t, "fleet_test.yaml", fmt.Sprintf(`
tests:
  - interval: 1m
    input_series:
      - {series: 'holdpoint_verdict{cluster="well", verdict="safe"}', values: 1x20}
      - {series: 'holdpoint_verdict{cluster="well", verdict="blocked"}', values: 0x20}
      - {series: 'holdpoint_last_evaluation_timestamp_seconds{cluster="well"}', values: 0+60x20}
      - {series: 'holdpoint_verdict{cluster="sick", pod="a", verdict="safe"}', values: 1x20}
      - {series: 'holdpoint_verdict{cluster="sick", pod="b", verdict="blocked"}', values: 1x20}
      - {series: 'holdpoint_last_evaluation_timestamp_seconds{cluster="sick"}', values: 0+60x20}
      - {series: 'holdpoint_verdict{cluster="frozen", verdict="safe"}', values: 1x20}
      - {series: 'holdpoint_last_evaluation_timestamp_seconds{cluster="frozen"}', values: 60x20}
      - {series: 'holdpoint_verdict{cluster="gone", verdict="safe"}', values: 1x2}
      - {series: 'holdpoint_last_evaluation_timestamp_seconds{cluster="gone"}', values: 0+60x2}
    promql_expr_test:
      - expr: %q
        eval_time: 20m
        exp_samples:
          - {labels: '{cluster="well"}', value: 0}
          - {labels: '{cluster="sick"}', value: 3}
          - {labels: '{cluster="frozen"}', value: 2}
          - {labels: '{cluster="gone"}', value: 2}
`, query)))
}
