package e2e

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/test/lab"
)

func TestWhatTheGuardBelieves(t *testing.T) {
	t.Parallel()
	prometheus := lab.StartPrometheus(t, nil, lab.Serve(t, "-f", lab.Path(t, "examples")))
	c := lab.Start(t, lab.Options{})
	s := startGuards(t, c, "guard", "enforce", "--prometheus.url", prometheus.URL, "--prometheus.interval=1s",
		"--config.file", lab.WriteFile(t, "config.yaml", `queries: [{namespace: blind, promql: "0", why: it is behind}]`))
	for _, namespace := range []string{"blind", "reviewed", "shrinking"} {
		c.Create(t, s.namespace(namespace))
		createReadySet(t, c, namespace, "db", "minority", 5)
	}
	c.Create(t, lab.Namespace("unguarded"))
	createReadySet(t, c, "unguarded", "db", "minority", 3)
	s.awaitPods(t, 18)

	t.Run("not the silence of Prometheus", func(t *testing.T) {
		s.awaitEviction(t, "blind", "db-0", metav1.DryRunAll)
		prometheus.Kill()
		lab.Eventually(t, "the guard to refuse", func() error {
			err := evictPod(t, c.Client, "blind", "db-0", metav1.DryRunAll)
			if !apierrors.IsTooManyRequests(err) {
				return fmt.Errorf("the eviction got %w", err)
			}
			return expectText(err.Error(), "did not answer")
		})
	})
	t.Run("no caller who lacks its path", func(t *testing.T) {
		for _, path := range []string{"/evictions", "/evictions/", guardPath + "0"} {
			if code, body := s.review(t, path, "reviewed"); code != http.StatusNotFound {
				t.Errorf("%s answers %d: %s", path, code, body)
			}
		}
		if _, body := s.review(t, guardPath, "unguarded"); strings.Contains(body, `"allowed":true`) || strings.Contains(body, "db-1") {
			t.Errorf("of a namespace that it does not guard, it says %s", body)
		}
		if reserved := s.reservations(t); reserved != "" {
			t.Errorf("it has reserved %s", reserved)
		}
		if page := s.exporters[0].Get(t, "/api/v1/report").Body + s.exporters[0].Log(); strings.Contains(page, guardPath) {
			t.Errorf("the path is shown in:\n%s", page)
		}
	})
	t.Run("not that a scale-down is over while its pods terminate", func(t *testing.T) {
		c.Kubectl(t, "-n", "shrinking", "scale", "statefulset/db", "--replicas=4")
		c.Kubectl(t, "-n", "shrinking", "delete", "pod", "db-4", "--wait=false")
		s.awaitHeld(t, "shrinking", "db-0", "pod db-4 is terminating")
		c.Kubectl(t, "-n", "shrinking", "delete", "pod", "db-4", "--force")
		s.awaitEviction(t, "shrinking", "db-0")
	})
}

// review calls the first exporter as the API server would, about pod db-0.
func (s *guardSite) review(t *testing.T, path, namespace string) (code int, body string) {
	t.Helper()
	review := fmt.Sprintf(`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "CREATE",
		"resource": {"version": "v1", "resource": "pods"}, "subResource": "eviction", "namespace": %q, "name": "db-0", "object": {}}}`, namespace)
	request := moveMust(http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+s.addresses[0]+path, strings.NewReader(review)))(t)
	request.Header.Set("Content-Type", "application/json")
	response, err := clientFromConfig(t, fmt.Sprintf("tls_config: {ca_file: %q}", s.certFile)).Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(moveMust(io.ReadAll(response.Body))(t))
}

func TestGuardsThatNameAWorkloadDifferentlyShareItsTurns(t *testing.T) {
	t.Parallel()
	const rounds, namespace = 20, "renamed"
	c := lab.Start(t, lab.Options{})
	config := lab.WriteFile(t, "config.yaml", "{}")
	s := startGuards(t, c, "guard", "enforce", "--config.file", config)
	c.Create(t, s.namespace(namespace))
	var renamed strings.Builder
	for round := range rounds {
		createReadySet(t, c, namespace, fmt.Sprint("db", round), "minority", 3)
		fmt.Fprintf(&renamed, "  - {namespace: renamed, name: new%d, selector: app=db%[1]d, tolerates: minority}\n", round)
	}
	// The exporters would both reload one file, so the second gets its own.
	s.exporters[1].Kill()
	s.exporters[1] = s.spawn(t, s.addresses[1], "enforce", "--config.file", lab.WriteFile(t, "renamed.yaml", "workloads:\n"+renamed.String()))
	s.exporters[1].WaitReady(t)
	s.awaitPods(t, 3*rounds)
	for round := range rounds {
		if gone, refusals := evictTogether(t, c, namespace, fmt.Sprint("db", round), 3); gone > 1 {
			t.Errorf("round %d: %d of three voters went: %v", round, gone, refusals)
		}
	}
	if leases := c.Kubectl(t, "-n", s.name, "get", "leases", "-o", "yaml"); !strings.Contains(leases, "/new") || !strings.Contains(leases, "/db") {
		t.Errorf("the exporters should have used two names:\n%s", leases)
	}
}

func TestTheChartKeepsTheGuardsPath(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{})
	const values = "{guard: {mode: audit, tls: {serviceCA: true}}}"
	install := func(release string) string {
		installChart(t, c, release, values)
		return c.Kubectl(t, "get", "validatingwebhookconfigurations", "-l", "app.kubernetes.io/instance="+release, "-o", "jsonpath={..service.path}")
	}
	c.Create(t, lab.Namespace("holdpoint"))
	first := install("holdpoint")
	if !regexp.MustCompile(`^/evictions/[0-9a-f]{40}$`).MatchString(first) || install("holdpoint") != first {
		t.Errorf("the path %q should have a token, and outlast an upgrade", first)
	}
	lab.Output(t, c.Command("helm", "uninstall", "holdpoint", "--namespace", "holdpoint", "--no-hooks"))
	if install("holdpoint") == first {
		t.Errorf("the path %q follows from the values", first)
	}
	render := lab.Command{Program: "helm", Args: []string{
		"template", lab.Path(t, "deploy", "chart"), "--set=image.repository=example.com/holdpoint", "--values", lab.WriteFile(t, "values.yaml", values),
	}}
	if once, again := lab.Output(t, render), lab.Output(t, render); once != again {
		t.Error("two renders differ")
	}
}
