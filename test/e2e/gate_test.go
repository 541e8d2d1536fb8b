// Package e2e runs the built binary against real programs on loopback.
package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/config/clusteroperator/v1helpers"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/lab"
)

const heldByCrowding = "False WorkloadSinglePointOfFailure"

// operatorLog is every value that a watch has seen a ClusterOperator's
// Upgradeable condition take, as "Status Reason".
type operatorLog struct {
	mu     sync.Mutex
	values []string
	latest configv1.ClusterOperator
}

func logOperator(t *testing.T, c *lab.Cluster, name string) *operatorLog {
	t.Helper()
	watcher, err := c.Dynamic.Resource(lab.OpenShift("ClusterOperator").Resource()).
		Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		t.Fatal(err)
	}
	log := &operatorLog{}
	go func() {
		for event := range watcher.ResultChan() {
			if object, ok := event.Object.(*unstructured.Unstructured); ok {
				log.add(object)
			}
		}
	}()
	return log
}

func (l *operatorLog) add(object *unstructured.Unstructured) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latest = configv1.ClusterOperator{}
	value := "none"
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &l.latest); err != nil {
		value = err.Error()
	} else if condition := v1helpers.FindStatusCondition(l.latest.Status.Conditions, configv1.OperatorUpgradeable); condition != nil {
		value = string(condition.Status) + " " + condition.Reason
	}
	l.values = slices.Compact(append(l.values, value))
}

// await waits for the values to be exactly these, and returns the object.
func (l *operatorLog) await(t *testing.T, want ...string) (operator configv1.ClusterOperator) {
	t.Helper()
	lab.Eventually(t, fmt.Sprintf("Upgradeable to have been %q", want), func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		if len(l.values) > len(want) || !slices.Equal(l.values, want[:len(l.values)]) {
			t.Fatalf("Upgradeable has been %q, want %q", l.values, want)
		}
		if operator = l.latest; len(l.values) < len(want) {
			return fmt.Errorf("it has been %q", l.values)
		}
		return nil
	})
	return operator
}

func runCheck(t *testing.T, wantCode int, args ...string) *finding.Report {
	t.Helper()
	result := lab.Holdpoint(t, append([]string{"check", "-o", "json"}, args...)...)
	var report finding.Report
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Code != wantCode {
		t.Fatalf("want exit code %d and a report: %s", wantCode, result)
	}
	return &report
}

func withoutKubeconfig(text string) string {
	return regexp.MustCompile(` --kubeconfig=\S+`).ReplaceAllString(text, "")
}

// inAnyKubeconfig compares remedies but for the kubeconfig that their commands name.
func inAnyKubeconfig() cmp.Option {
	return cmp.Transformer("withoutKubeconfig", func(remedy v1.Remedy) string { return withoutKubeconfig(string(remedy)) })
}

func awaitEvents(t *testing.T, c *lab.Cluster, subject string, want map[string]int32) {
	t.Helper()
	lab.Eventually(t, "the Events of "+subject, func() error {
		events, err := c.Client.CoreV1().Events("").List(t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + subject})
		if err != nil {
			return err
		}
		got := map[string]int32{}
		for _, event := range events.Items {
			got[event.Reason] += event.Count
		}
		if !cmp.Equal(want, got) {
			return fmt.Errorf("they are %v, want %v", got, want)
		}
		return nil
	})
}

func awaitMetric(t *testing.T, server *lab.Server, want float64, name string, labels ...string) {
	t.Helper()
	server.WaitFor(t, fmt.Sprintf("%s%v to be %v", name, labels, want), func() error { return server.Scrape(t).Expect(want, name, labels...) })
}

func TestTheGateHoldsAnUpgradeForColocatedReplicas(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true, OpenShift: true})
	c.Create(t, lab.Node("a", ""), lab.Namespace("shop"), lab.Namespace("holdpoint"), lab.StorageClass(),
		lab.LocalVolume("a-0", "a"), lab.LocalVolume("a-1", "a"), lab.StatefulSet("shop", "db", 2, lab.Claims("data")))
	c.WaitReady(t, "shop", "db")
	operator := logOperator(t, c, "holdpoint")
	user := c.NewUser(t, lab.Rule("*", "*", "*"))
	server := lab.Serve(t, "--kubeconfig", user.Kubeconfig, "--grace=2s", "--state.configmap=holdpoint/holdpoint",
		"--gate.cluster-operator=holdpoint", "--gate.namespaces=*", "--gate.clear-after=1s")
	history := []string{"none", "True AsExpected"}
	then := func(values ...string) configv1.ClusterOperator {
		t.Helper()
		history = append(history, values...)
		return operator.await(t, history...)
	}
	then()

	t.Log("A second node joins.")
	c.Create(t, lab.Node("b", ""), lab.LocalVolume("b-0", "b"))
	expectWholeStatus(t, then(heldByCrowding))
	awaitMetric(t, server, 1, "holdpoint_ha_spread_domains", "workload_namespace=shop", "workload=db", "topology=node")
	awaitMetric(t, server, 0, "holdpoint_upgradeable")
	if response := server.Get(t, "/gate"); response.Code != http.StatusServiceUnavailable || strings.Count(response.Body, "\n") != 1 {
		t.Errorf("/gate answers %+v", response)
	}
	served := runCheck(t, 1, "--server", server.URL)

	t.Log("A dump says what the cluster says.")
	live := runCheck(t, 1, "--kubeconfig", c.Kubeconfig, "--grace=2s")
	dump := lab.WriteFile(t, "dump.yaml", c.Kubectl(t, "get", "-A", "-o", "yaml", "nodes,pv,storageclasses,statefulsets,controllerrevisions,pods,pvc,pdb"))
	if diff := cmp.Diff(live.Findings, runCheck(t, 1, "-f", dump, "--grace=2s").Findings, inAnyKubeconfig()); diff != "" {
		t.Errorf("(-live +dump):\n%s", diff)
	}
	if diff := cmp.Diff(live.Findings, served.Findings, inAnyKubeconfig(), cmpopts.IgnoreFields(v1.Finding{}, "Since")); diff != "" {
		t.Errorf("(-live +served):\n%s", diff)
	}

	t.Log("At rest it only watches.")
	lab.Eventually(t, "the clock to be stored", func() error {
		return expectText(c.Kubectl(t, "-n", "holdpoint", "get", "configmap", "holdpoint", "-o", `jsonpath={.data.clocks\.v1}`), `"fired":true`)
	})
	awaitEvents(t, c, "holdpoint", map[string]int32{"GateOpened": 1, "GateClosed": 1})
	rested := time.Now()
	// This outlasts the ten seconds between two searches for what is not installed.
	lab.Consistently(t, 11*time.Second, "nothing but watches", func() error {
		server.Scrape(t)
		for _, request := range c.Requests(t, user) {
			if request.Time.After(rested) && request.Verb != "watch" {
				return fmt.Errorf("it asked %s", request)
			}
		}
		return nil
	})

	t.Log("It is killed, and then stopped.")
	for _, stop := range []func(){server.Kill, func() {
		if code := server.Terminate(t); code != 0 {
			t.Errorf("SIGTERM gives exit code %d", code)
		}
	}} {
		stop()
		server.Restart(t)
		server.WaitReady(t)
		if since := runCheck(t, 1, "--server", server.URL).Findings[0].Since; !since.Equal(served.Findings[0].Since) {
			t.Errorf("after a restart the finding dates from %s, not %s", since, served.Findings[0].Since)
		}
		then()
	}

	t.Log("A waiver opens the gate until it expires.")
	if result := lab.Holdpoint(t, "waive", "shop/db", "--for=10s", "--why=moving it tomorrow", "--kubeconfig", c.Kubeconfig); result.Code != 0 {
		t.Fatal(result)
	}
	then("True AsExpected", heldByCrowding)
	awaitEvents(t, c, "holdpoint-waivers", map[string]int32{"WaiverAdded": 1})

	t.Log("The pod is moved by hand.")
	waiting := lab.Spawn(t, c.Command(lab.Binary(t), "check", "--wait", "--grace=2s"))
	waiting.WaitForLog(t, "blocked: shop/db (WorkloadSinglePointOfFailure)")
	c.Kubectl(t, "cordon", "a")
	c.Kubectl(t, "-n", "shop", "delete", "pod", "db-1", "--wait=false")
	awaitSecondReplica(t, c, "Pending")
	c.Kubectl(t, "-n", "shop", "delete", "pvc/data-db-1", "pod/db-1", "--wait=false")
	c.WaitReady(t, "shop", "db")
	c.Kubectl(t, "uncordon", "a")
	if code := waiting.Wait(t); code != 0 {
		t.Errorf("check --wait exits %d:\n%s", code, waiting.Log())
	}
	awaitMetric(t, server, 2, "holdpoint_ha_spread_domains", "workload=db", "topology=node")
	awaitMetric(t, server, 1, "holdpoint_upgradeable")
	awaitEvents(t, c, "holdpoint", map[string]int32{"GateOpened": 3, "GateClosed": 2})
	if got := c.Kubectl(t, "get", "clusteroperator", "holdpoint", "-o", `jsonpath={.status.conditions[?(@.type=="Upgradeable")].status}`); got != "True" {
		t.Errorf("in the end Upgradeable is %s", got)
	}
}

func expectText(text, part string) error {
	if !strings.Contains(text, part) {
		return fmt.Errorf("%q is not in:\n%s", part, text)
	}
	return nil
}

func expectWholeStatus(t *testing.T, operator configv1.ClusterOperator) {
	t.Helper()
	status := operator.Status
	if !v1helpers.IsStatusConditionTrue(status.Conditions, configv1.OperatorAvailable) ||
		!v1helpers.IsStatusConditionFalse(status.Conditions, configv1.OperatorDegraded) ||
		!v1helpers.IsStatusConditionFalse(status.Conditions, configv1.OperatorProgressing) ||
		len(status.Versions) != 1 || status.Versions[0].Name != "operator" || status.Versions[0].Version == "" || len(status.RelatedObjects) == 0 {
		t.Errorf("the status is %+v", status)
	}
	for _, related := range status.RelatedObjects {
		if related.Resource == "configmaps" {
			t.Errorf("ConfigMap %s may not exist, and then `oc adm inspect` fails", related.Name)
		}
	}
	message := v1helpers.FindStatusCondition(status.Conditions, configv1.OperatorUpgradeable).Message
	for _, part := range []string{"Holdpoint", "shop/db", "Give pod db-1 a new volume on node b", "holdpoint waive shop/db"} {
		if err := expectText(message, part); err != nil {
			t.Error(err)
		}
	}
}
