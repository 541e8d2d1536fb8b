package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/test/lab"
)

// TestWriters shares one cluster, which admits writes as OpenShift does.
func TestWriters(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{OpenShift: true, APIServerArgs: []string{"--enable-admission-plugins=OwnerReferencesPermissionEnforcement"}})
	c.Load(t, lab.Path(t, "examples", "single-point-of-failure.yaml"))
	c.Create(t, lab.Namespace("ops"))
	for name, test := range map[string]func(*testing.T, *lab.Cluster){
		"a frozen leader writes nothing on waking":       frozenLeaderWritesNothing,
		"a ClusterOperator without its owner is written": writesWithoutTheOwner,
		"an unreadable state is not safe":                unreadableStateIsNotSafe,
	} {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}
}

func frozenLeaderWritesNothing(t *testing.T, c *lab.Cluster) {
	operator := logOperator(t, c, "frozen")
	shared := []string{"--state.configmap=ops/frozen", "--leader-elect", "--leader-elect.lease-duration=3h", "--leader-elect.renew-deadline=2h"}
	// The first leader sees no cause, and will not try to renew while the test lasts.
	user := c.NewUser(t, lab.Rule("*", "*", "*"))
	first := lab.Serve(t, gateArgs(user.Kubeconfig, "frozen", append(shared, "--no-collector.spread", "--leader-elect.retry-period=1h")...)...)
	operator.await(t, "none", "True AsExpected")
	awaitStored(t, c, "frozen", "clocks.v1", "{")
	// Frozen between reading the Lease and writing, it would still send that write,
	// and only the write's resourceVersion would stop it.
	lab.Eventually(t, "the first leader to have no write under way", func() error {
		for _, request := range c.Requests(t, user) {
			if (request.IsWrite() || request.Resource == "leases") && request.Verb != "watch" && time.Since(request.Time) < 2*time.Second {
				return fmt.Errorf("it has just asked %s", request)
			}
		}
		return nil
	})
	first.Signal(t, syscall.SIGSTOP)

	// This stands for the hours after which the Lease would expire.
	c.Kubectl(t, "-n=ops", "patch", "lease", "frozen", "--type=merge", "-p", `{"spec":{"holderIdentity":""}}`)
	second := lab.Serve(t, gateArgs(c.Kubeconfig, "frozen", append(shared, "--grace=0s", "--leader-elect.retry-period=300ms")...)...)
	operator.await(t, "none", "True AsExpected", heldByCrowding)
	awaitStored(t, c, "frozen", "gate.v1", `"closed":true`)
	awaitMetric(t, second, 1, "holdpoint_leader")

	woken := time.Now()
	first.Signal(t, syscall.SIGCONT)
	first.WaitFor(t, "the first leader to step down", func() error {
		stepped := first.Scrape(t).Expect(0, "holdpoint_leader")
		for _, request := range c.Requests(t, user) {
			if request.Time.After(woken) && request.IsWrite() && request.Resource != "events" {
				t.Fatalf("on waking it asked %s", request)
			}
		}
		return stepped
	})
	operator.await(t, "none", "True AsExpected", heldByCrowding)
}

func awaitStored(t *testing.T, c *lab.Cluster, name, key, part string) {
	t.Helper()
	lab.Eventually(t, key+" to be stored", func() error {
		stored, err := c.Client.CoreV1().ConfigMaps("ops").Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		return expectText(stored.Data[key], part)
	})
}

func writesWithoutTheOwner(t *testing.T, c *lab.Cluster) {
	c.Create(t, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "owner"}})
	c.Apply(t, `{apiVersion: config.openshift.io/v1, kind: ClusterOperator, spec: {},
  metadata: {name: orphan, labels: {app.kubernetes.io/managed-by: holdpoint}}}`)
	forceGateOpen(t, c, "orphan")
	user := c.NewUser(t, lab.Rule("*", "*", "get,list,watch,create,patch,update"))
	server := lab.Serve(t, gateArgs(user.Kubeconfig, "orphan", "--grace=0s", "--gate.owner-cluster-role=owner")...)
	awaitInstalledGate(t, c, "orphan", "False")
	awaitNotice(t, server, "ClusterOperator orphan lacks its owner")

	t.Log("The right that the notice asks for is enough. The restart only spares the wait for the next attempt.")
	c.Grant(t, user, metav1.NamespaceAll, lab.Rule("config.openshift.io", "clusteroperators", "delete"))
	server.Restart(t)
	lab.Eventually(t, "the owner", func() error {
		return expectText(c.Kubectl(t, "get", "clusteroperator", "orphan", "-o", "jsonpath={.metadata.ownerReferences[*].name}"), "owner")
	})
}

func unreadableStateIsNotSafe(t *testing.T, c *lab.Cluster) {
	c.Create(t, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "damaged"}})
	shared := []string{"--kubeconfig", c.Kubeconfig, "--state.configmap=ops/damaged", "--no-collector.spread"}
	lenient := lab.Serve(t, append(shared, "--no-gate.fail-closed")...)
	strict := lab.Serve(t, shared...)
	awaitGates := func(wantLenient, wantStrict string) {
		t.Helper()
		for server, want := range map[*lab.Server]string{lenient: wantLenient, strict: wantStrict} {
			server.WaitFor(t, "Upgradeable="+want, func() error {
				return expectText(strings.ReplaceAll(server.Get(t, "/api/v1/report").Body, " ", ""), `"upgradeable":"`+want+`"`)
			})
		}
	}
	for _, damage := range [][2]string{{"gate.v1", "{not json"}, {"gate.v1", "null"}, {"gate.v2", "{}"}, {"journal.v1", "[]"}, {"journal.v2", "{}"}} {
		key, value := damage[0], damage[1]
		awaitGates("True", "True")
		c.Kubectl(t, "-n=ops", "patch", "configmap", "damaged", "-p", fmt.Sprintf(`{"data":{%q:%q}}`, key, value))
		awaitGates("Unknown", "False")
		removal := fmt.Sprintf(`{"data":{%q:null}}`, key)
		if err := expectText(runCheck(t, 3, shared...).Summary, "kubectl -n ops patch configmap damaged -p '"+removal+"'"); err != nil {
			t.Error(err)
		}
		c.Kubectl(t, "-n=ops", "patch", "configmap", "damaged", "-p", removal)
	}
	runCheck(t, 0, shared...)

	t.Log("A waiver of everything covers the state too.")
	c.Kubectl(t, "-n=ops", "patch", "configmap", "damaged", "-p", `{"data":{"gate.v2":"{}"}}`)
	awaitGates("Unknown", "False")
	if result := lab.Holdpoint(t, append([]string{"waive", "--all", "--for=1h", "--why=a rollback"}, shared...)...); result.Code != 0 {
		t.Fatal(result)
	}
	awaitGates("True", "True")
}
