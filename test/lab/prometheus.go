package lab

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/prometheus/common/model"
)

// committedRunbookBase is where the committed rules link to.
const committedRunbookBase = "https://github.com/holdpoint/holdpoint/blob/main/runbooks"

const prometheusConfig = `
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: holdpoint, static_configs: [{targets: [%s]}]}]
alerting: {alertmanagers: [{static_configs: [{targets: [%s]}]}]}
`

// Prometheus is a running Prometheus.
type Prometheus struct {
	*Process
	URL string
}

// StartPrometheus scrapes the exporters every second and evaluates the committed
// rules, with their runbook links pointed at the first exporter. alertmanager
// may be nil.
func StartPrometheus(t T, alertmanager *Alertmanager, exporters ...*Server) *Prometheus {
	t.Helper()
	rules := string(readFile(t, Path(t, "jsonnet", "generated", "alerts.yaml")))
	rules = strings.ReplaceAll(rules, committedRunbookBase, exporters[0].URL+"/runbooks")
	var targets, receivers []string
	for _, exporter := range exporters {
		targets = append(targets, target(exporter.URL))
	}
	if alertmanager != nil {
		receivers = append(receivers, target(alertmanager.URL))
	}
	config := fmt.Sprintf(prometheusConfig, WriteFile(t, "alerts.yaml", rules), strings.Join(targets, ","), strings.Join(receivers, ","))

	address := Address(t)
	p := &Prometheus{URL: "http://" + address, Process: Spawn(t, Command{Program: "prometheus", Args: []string{
		"--config.file=" + WriteFile(t, "prometheus.yaml", config),
		"--storage.tsdb.path=" + t.TempDir(),
		"--web.listen-address=" + address,
		"--web.external-url=http://" + address,
	}})}
	p.WaitFor(t, "Prometheus to be ready", Answers(t.Context(), nil, p.URL+"/-/ready"))
	return p
}

func target(url string) string { return `"` + strings.TrimPrefix(url, "http://") + `"` }

// Query evaluates an expression that gives an instant vector.
func (p *Prometheus) Query(t T, expr string) Metrics {
	t.Helper()
	response, err := Get(t.Context(), nil, p.URL+"/api/v1/query?query="+url.QueryEscape(expr))
	must(t, err, "query Prometheus")
	var answer struct {
		Error string
		Data  struct{ Result model.Vector }
	}
	must(t, json.Unmarshal([]byte(response.Body), &answer), "read the answer to %s", expr)
	if answer.Error != "" {
		t.Fatalf("query %s: %s", expr, answer.Error)
	}
	return Metrics(answer.Data.Result)
}
