package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/lab"
)

// replicationMetrics takes the under-replicated partitions of one broker and
// the lag of one replica. The series of other workloads are always bad.
const replicationMetrics = `kafka_server_replicamanager_underreplicatedpartitions{namespace="streams",pod="events-0"} 0
kafka_server_replicamanager_underreplicatedpartitions{namespace="streams",pod="events-1"} %d
kafka_server_replicamanager_underreplicatedpartitions{namespace="streams",pod="events-10"} 9
cnpg_pg_replication_lag{namespace="shop-eu",pod="orders-0"} 0
cnpg_pg_replication_lag{namespace="shop-eu",pod="orders-1"} %d
cnpg_pg_replication_lag{namespace="shop-us",pod="orders-1"} 900
cnpg_pg_replication_in_recovery{namespace="shop-eu",pod="orders-0"} 0
cnpg_pg_replication_in_recovery{namespace="shop-eu",pod="orders-1"} 1
cnpg_pg_replication_is_wal_receiver_up{namespace="shop-eu",pod="orders-0"} 0
cnpg_pg_replication_is_wal_receiver_up{namespace="shop-eu",pod="orders-1"} 1
`

// TestQueries installs the chart with the documented queries. The workload
// events is on nodes a and b, and orders on c and d.
func TestQueries(t *testing.T) {
	t.Parallel()
	var exposed atomic.Pointer[string]
	expose := func(partitions, lag int) { exposed.Store(new(fmt.Sprintf(replicationMetrics, partitions, lag))) }
	expose(0, 2)
	exporter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		_, _ = io.WriteString(w, *exposed.Load())
	}))
	t.Cleanup(exporter.Close)
	prometheus := lab.StartPrometheus(t, nil, &lab.Server{URL: exporter.URL})

	c := lab.Start(t, lab.Options{Controllers: true})
	c.Create(t, lab.StorageClass(), restrictedNamespace("asking"))
	for _, w := range []struct{ namespace, name, first, second string }{{"streams", "events", "a", "b"}, {"shop-eu", "orders", "c", "d"}} {
		c.Create(t, lab.Namespace(w.namespace), lab.Node(w.first, ""), lab.Node(w.second, ""),
			lab.LocalVolume(w.first, w.first), lab.LocalVolume(w.second, w.second), lab.StatefulSet(w.namespace, w.name, 2, lab.Claims("data")))
		c.WaitReady(t, w.namespace, w.name)
	}
	documented := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(readCheckedIn(t, "docs", "queries.md"))[1]
	installChart(t, c, "asking", fmt.Sprintf("replicas: 1\nprometheus: {url: %q, httpConfig: {follow_redirects: false}}\nconfig:\n  %s",
		prometheus.URL, strings.ReplaceAll(documented, "\n", "\n  ")))
	pod := runInstalledPod(t, c, "asking", "asking-holdpoint", "--prometheus.interval=1s")

	await := func(node string, verdict v1.Verdict, evidence string) {
		t.Helper()
		pod.WaitFor(t, fmt.Sprintf("node %s to be %s", node, verdict), func() error {
			var report finding.Report
			if err := json.Unmarshal([]byte(pod.Get(t, "/api/v1/report?node="+node).Body), &report); err != nil {
				return err
			}
			return expectQueryVerdict(&report, verdict, evidence)
		})
	}
	await("a", v1.Safe, "")
	await("c", v1.Safe, "")
	expose(4, 2)
	await("a", v1.Blocked, "the value is 4")
	await("c", v1.Safe, "")
	expose(0, 45)
	await("a", v1.Safe, "")
	await("c", v1.Blocked, `pod="orders-1"`)

	// One check asks for itself, and hears what Prometheus makes of a bad query.
	checkOnce := func(promQL string, verdict v1.Verdict, evidence string, flags ...string) {
		t.Helper()
		file := lab.WriteFile(t, "config.yaml", fmt.Sprintf("queries: [{namespace: streams, promql: %q, why: it is behind}]", promQL))
		report := checkedReport(t, append(flags, "--kubeconfig", c.Kubeconfig, "--config.file", file, "--node=a")...)
		if err := expectQueryVerdict(&report, verdict, evidence); err != nil {
			t.Errorf("%s: %v", promQL, err)
		}
	}
	url := "--prometheus.url=" + prometheus.URL
	checkOnce("0", v1.Safe, "", url)
	checkOnce("1", v1.Blocked, "the value is 1", url)
	checkOnce("sum(", v1.Unknown, "parse error", url)
	checkOnce("up[1m]", v1.Unknown, "instant vector", url)
	checkOnce("0", v1.Unknown, "no Prometheus to ask")

	exposed.Store(new(""))
	await("a", v1.Unknown, "no data")
	expose(0, 2)
	await("a", v1.Safe, "")
	prometheus.Kill()
	await("a", v1.Unknown, "did not answer")
	pod.expectMetric(t, 1, "holdpoint_finding", "workload=orders", "check=health", "reason=NotJudged")
}

// expectQueryVerdict also wants a line of the health check's evidence, unless the verdict is safe.
func expectQueryVerdict(report *finding.Report, verdict v1.Verdict, evidence string) error {
	reason := map[v1.Verdict]v1.Reason{v1.Blocked: finding.SystemDegraded, v1.Unknown: finding.NotJudged}[verdict]
	explains := func(f v1.Finding) bool {
		return f.Check == finding.CheckHealth && f.Reason == reason && strings.Contains(strings.Join(f.Evidence, "\n"), evidence)
	}
	if report.Verdict != verdict || (verdict != v1.Safe && !slices.ContainsFunc(report.Findings, explains)) {
		return fmt.Errorf("the verdict is %s (%s), want %s with %q", report.Verdict, report.Summary, verdict, evidence)
	}
	return nil
}
