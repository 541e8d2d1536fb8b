package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

// crowdedNamespace holds the example's two replicas on one node.
const crowdedNamespace = "single-point-of-failure"

// TestServeOnACrowdedWorkload shares one cluster, in which nothing moves.
func TestServeOnACrowdedWorkload(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{})
	c.Load(t, lab.Path(t, "examples", "single-point-of-failure.yaml"))
	c.Create(t, lab.Namespace("ops"))
	t.Run("works without the ClusterOperator CRD", func(t *testing.T) { worksWithoutTheCRD(t, c) })
	c.InstallOpenShift(t)
	for name, test := range map[string]func(*testing.T, *lab.Cluster){
		"stays closed when restarted blind": staysClosedWhenRestartedBlind,
		"repairs outside edits":             repairsOutsideEdits,
		"leaves a stranger's alone":         leavesAStrangerAlone,
		"reloads its configuration":         reloadsItsConfiguration,
		"keeps a state that it cannot read": keepsAnUnreadableState,
		"stops writing on losing the lease": stopsWritingOnLosingTheLease,
		"lists and removes waivers":         listsAndRemovesWaivers,
		"names a missing permission":        namesAMissingPermission,
	} {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}
}

func gateArgs(kubeconfig, operator string, more ...string) []string {
	return append([]string{"--kubeconfig", kubeconfig, "--gate.cluster-operator", operator, "--gate.namespaces=*", "--gate.clear-after=0s"}, more...)
}

func awaitNotice(t *testing.T, server *lab.Server, part string) {
	t.Helper()
	server.WaitFor(t, "a notice", func() error { return expectText(server.Get(t, "/api/v1/report").Body, part) })
}

func worksWithoutTheCRD(t *testing.T, c *lab.Cluster) {
	server := lab.Serve(t, gateArgs(c.Kubeconfig, "plain", "--grace=0s")...)
	awaitMetric(t, server, 1, "holdpoint_verdict", "verdict=blocked")
	server.Terminate(t)
	if log := server.Log(); strings.Count(log, "no ClusterOperator CRD") != 1 || strings.Contains(log, "level=ERROR") {
		t.Errorf("the log should say so once, and no more:\n%s", log)
	}
}

func staysClosedWhenRestartedBlind(t *testing.T, c *lab.Cluster) {
	user := c.NewUser(t, lab.Rule("apps,policy,storage.k8s.io,config.openshift.io", "*", "*"),
		lab.Rule("", "nodes,persistentvolumes,persistentvolumeclaims,configmaps,events", "*"))
	pods := lab.Rule("", "pods", "list,watch")
	revoke := c.Grant(t, user, "", pods)
	operator := logOperator(t, c, "blind")
	server := lab.Serve(t, gateArgs(user.Kubeconfig, "blind", "--grace=0s")...)
	operator.await(t, "none", heldByCrowding)

	// With no state and a long grace, only the ClusterOperator says that it was closed.
	server.Kill()
	revoke()
	server = lab.Serve(t, gateArgs(user.Kubeconfig, "blind", "--grace=9000h")...)
	awaitMetric(t, server, 1, "holdpoint_verdict", "verdict=unknown")
	operator.await(t, "none", heldByCrowding, "False VerdictUnknown")
	c.Grant(t, user, "", pods)
	awaitMetric(t, server, 1, "holdpoint_verdict", "verdict=settling")
	operator.await(t, "none", heldByCrowding, "False VerdictUnknown", heldByCrowding)
}

func repairsOutsideEdits(t *testing.T, c *lab.Cluster) {
	operator := logOperator(t, c, "edited")
	lab.Serve(t, gateArgs(c.Kubeconfig, "edited", "--grace=0s")...)
	operator.await(t, "none", heldByCrowding)
	c.Kubectl(t, "label", "clusteroperator", "edited", "app.kubernetes.io/managed-by-")
	c.Kubectl(t, "patch", "clusteroperator", "edited", "--subresource=status", "--type=merge", "-p",
		`{"status":{"conditions":[{"type":"Upgradeable","status":"True","reason":"Meddling","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`)
	repaired := operator.await(t, "none", heldByCrowding, "True Meddling", heldByCrowding)
	if len(repaired.Status.Conditions) != 4 || repaired.Labels["app.kubernetes.io/managed-by"] != "holdpoint" {
		t.Errorf("it was repaired to %+v", repaired)
	}
	c.Kubectl(t, "delete", "clusteroperator", "edited", "--wait=false")
	operator.await(t, "none", heldByCrowding, "True Meddling", heldByCrowding, "none", heldByCrowding)
}

func leavesAStrangerAlone(t *testing.T, c *lab.Cluster) {
	c.Apply(t, "{apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: monitoring}, spec: {}}")
	before := c.Kubectl(t, "get", "clusteroperator", "monitoring", "-o", "yaml")
	server := lab.Serve(t, gateArgs(c.Kubeconfig, "monitoring", "--grace=0s")...)
	server.WaitForLog(t, "ClusterOperator monitoring is not Holdpoint's")
	awaitMetric(t, server, 1, "holdpoint_notices")
	if after := c.Kubectl(t, "get", "clusteroperator", "monitoring", "-o", "yaml"); after != before {
		t.Errorf("it became:\n%s", after)
	}
}

func reloadsItsConfiguration(t *testing.T, c *lab.Cluster) {
	path := lab.WriteFile(t, "config.yaml", "reasons: {WorkloadSinglePointOfFailure: {grace: 0s}}")
	rewrite := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	server := lab.Serve(t, "--kubeconfig", c.Kubeconfig, "--config.file", path)
	awaitMetric(t, server, 0, "holdpoint_upgradeable")
	rewrite("waivers: [{namespace: " + crowdedNamespace + ", why: a test}]")
	awaitMetric(t, server, 1, "holdpoint_upgradeable")
	rewrite("\nwavers: []")
	awaitMetric(t, server, 0, "holdpoint_config_last_reload_successful")
	awaitNotice(t, server, "line 2: unknown key")
	awaitMetric(t, server, 1, "holdpoint_finding", "state=waived")
}

func keepsAnUnreadableState(t *testing.T, c *lab.Cluster) {
	data := map[string]string{"clocks.v1": "{not json", "gate.v2": "from the future"}
	c.Create(t, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "odd"}, Data: data})
	stored := func() string { return c.Kubectl(t, "-n", "ops", "get", "configmap", "odd", "-o", "jsonpath={.data}") }
	before := stored()
	server := lab.Serve(t, "--kubeconfig", c.Kubeconfig, "--grace=0s", "--state.configmap=ops/odd")
	awaitMetric(t, server, 0, "holdpoint_state_usable")
	awaitNotice(t, server, "clocks.v1 is corrupt")
	awaitNotice(t, server, "gate.v2 is from a newer Holdpoint")
	lab.Consistently(t, 2*time.Second, "the state to be left alone", func() error { return expectText(stored(), before) })

	c.Kubectl(t, "-n", "ops", "delete", "configmap", "odd")
	awaitMetric(t, server, 1, "holdpoint_state_usable")
	lab.Eventually(t, "a new state", func() error {
		state, err := c.Client.CoreV1().ConfigMaps("ops").Get(t.Context(), "odd", metav1.GetOptions{})
		if err != nil {
			return err
		}
		return expectText(state.Data["gate.v1"], `"closed":true`)
	})
}

func stopsWritingOnLosingTheLease(t *testing.T, c *lab.Cluster) {
	operator := logOperator(t, c, "elected")
	// The deadline is far off, so that only noticing the new holder can end the term.
	server := lab.Serve(t, gateArgs(c.Kubeconfig, "elected", "--grace=0s", "--state.configmap=ops/elected", "--leader-elect",
		"--leader-elect.lease-duration=2h", "--leader-elect.renew-deadline=1h", "--leader-elect.retry-period=300ms")...)
	operator.await(t, "none", heldByCrowding)
	holder := func(name string) {
		c.Kubectl(t, "-n", "ops", "patch", "lease", "elected", "--type=merge", "-p", fmt.Sprintf(`{"spec":{"holderIdentity":%q}}`, name))
	}
	holder("another")
	awaitMetric(t, server, 0, "holdpoint_leader")
	c.Kubectl(t, "delete", "clusteroperator", "elected")
	lab.Consistently(t, 2*time.Second, "the ClusterOperator to stay away", func() error {
		if names := c.Kubectl(t, "get", "clusteroperators", "-o", "name"); strings.Contains(names, "elected") {
			return fmt.Errorf("there are %s", names)
		}
		return nil
	})
	holder("")
	operator.await(t, "none", heldByCrowding, "none", heldByCrowding)

	server.Terminate(t)
	if left := c.Kubectl(t, "-n", "ops", "get", "lease", "elected", "-o", "jsonpath={.spec.holderIdentity}"); left != "" {
		t.Errorf("a clean stop leaves the Lease to %s", left)
	}
}

func listsAndRemovesWaivers(t *testing.T, c *lab.Cluster) {
	shared := []string{"--kubeconfig", c.Kubeconfig, "--state.configmap=ops/waived", "--grace=0s"}
	waive := func(wantCode int, says string, args ...string) {
		t.Helper()
		result := lab.Holdpoint(t, append(append([]string{"waive"}, args...), shared...)...)
		if result.Code != wantCode || !strings.Contains(result.Stdout+result.Stderr, says) {
			t.Errorf("want exit code %d and %q: %s", wantCode, says, result)
		}
	}
	waive(0, "Waived", crowdedNamespace, "--reason=SingleZone", "--for=1h", "--why=another matter")
	runCheck(t, 1, shared...)
	waive(0, "Waived everything", "--all", "--for=1d", "--why", "@oncall agreed")
	waive(0, "@oncall agreed", "--list")
	if f := runCheck(t, 0, shared...).Findings[0]; f.State != v1.Waived || f.Waiver.Why != "@oncall agreed" {
		t.Errorf("the finding is %+v", f)
	}
	waive(0, "Removed", "--remove", crowdedNamespace)
	waive(2, "there is no waiver", "--remove", crowdedNamespace)
	waive(0, "Removed", "--remove", "--all")
	waive(0, "No waiver is in force")

	if result := lab.Holdpoint(t, "waive", "--all", "--for=1h", "--why=x", "--kubeconfig", c.Kubeconfig); result.Code != 2 {
		t.Errorf("a waiver that no exporter would read was taken: %s", result)
	}
}

func namesAMissingPermission(t *testing.T, c *lab.Cluster) {
	user := c.NewUser(t)
	c.Grant(t, user, crowdedNamespace, lab.Rule("apps,policy,", "*", "list"))
	report := runCheck(t, 3, "--kubeconfig", user.Kubeconfig)
	if err := expectText(report.Summary, "forbidden to list pods"); err != nil {
		t.Error(err)
	}
	// Within its namespace the same user is not refused, only short of Nodes.
	report = runCheck(t, 1, "--kubeconfig", user.Kubeconfig, "-n", crowdedNamespace, "--grace=0s")
	if spread := report.Checks[0]; spread.Status != v1.Partial {
		t.Errorf("in namespace mode: %+v", spread)
	}
	// A list that cannot be followed by a watch would only go stale.
	server := lab.Serve(t, "--kubeconfig", user.Kubeconfig, "-n", crowdedNamespace)
	awaitNotice(t, server, "forbidden to watch pods in namespace "+crowdedNamespace)
	awaitMetric(t, server, 1, "holdpoint_verdict", "verdict=unknown")
}

func TestGoOnlyAnUnreachableAPIServerIsUnknown(t *testing.T) {
	t.Parallel()
	address := lab.Address(t)
	kubeconfig := lab.WriteFile(t, "kubeconfig", fmt.Sprintf(
		"{clusters: [{name: c, cluster: {server: 'https://%s'}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}", address))
	for _, args := range [][]string{
		{"--kubeconfig", kubeconfig},
		{"--kubeconfig", kubeconfig, "--wait", "--timeout=3s"},
		{"--server", "http://" + address},
	} {
		if err := expectText(runCheck(t, 3, args...).Summary, "connection refused"); err != nil {
			t.Error(err)
		}
	}

	server := lab.SpawnServer(t, "--kubeconfig", kubeconfig)
	server.WaitFor(t, "the server to listen", lab.Answers(t.Context(), nil, server.URL+"/-/healthy"))
	server.WaitForLog(t, "cannot reach the API server")
	for _, path := range []string{"/-/ready", "/gate", "/api/v1/report"} {
		if response := server.Get(t, path); response.Code != http.StatusServiceUnavailable {
			t.Errorf("before the first evaluation %s answers %+v", path, response)
		}
	}
	if metrics := server.Scrape(t); len(metrics.Select("holdpoint_verdict"))+len(metrics.Select("holdpoint_upgradeable")) > 0 {
		t.Error("there is a verdict before the first evaluation")
	}
	if code := server.Terminate(t); code != 0 {
		t.Errorf("SIGTERM gives exit code %d", code)
	}
}
