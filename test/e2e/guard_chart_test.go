package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/test/lab"
)

// The lab has no Services, so the test points the chart's webhook at the process.
func TestTheChartsGuard(t *testing.T) {
	t.Parallel()
	const own = "holdpoint"
	c := lab.Start(t, lab.Options{Controllers: true})
	certFile, keyFile := lab.Certificate(t)
	c.Create(t, restrictedNamespace(own))
	c.Kubectl(t, "-n", own, "create", "secret", "tls", "mine", "--cert", certFile, "--key", keyFile)
	installChart(t, c, own, fmt.Sprintf("{replicas: 1, guard: {mode: enforce, failurePolicy: Fail, exemptUsers: [operator], tls: {secretName: mine, caBundle: %q}}}",
		moveMust(os.ReadFile(certFile))(t)))

	s := &guardSite{Cluster: c, name: "enabled"}
	for _, namespace := range []string{"shop", "openshift-shop"} {
		s.scene(t, namespace, "a").addSet(t, "db", "db", 3, "")
	}
	address, configurations := lab.Address(t), c.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	configuration := moveMust(configurations.Get(t.Context(), "holdpoint-guard", metav1.GetOptions{}))(t)
	client := &configuration.Webhooks[0].ClientConfig
	*client = admissionv1.WebhookClientConfig{URL: new("https://" + address + *client.Service.Path), CABundle: client.CABundle}
	moveMust(configurations.Update(t.Context(), configuration, metav1.UpdateOptions{}))(t)

	// While Holdpoint is down, only the guarded namespace suffers.
	if err := evictPod(t, c.Client, "shop", "db-0", metav1.DryRunAll); !apierrors.IsInternalError(err) {
		t.Errorf("in a guarded namespace: %v", err)
	}
	if err := evictPod(t, c.Client, "openshift-shop", "db-0", metav1.DryRunAll); err != nil {
		t.Errorf("in a namespace of the system's: %v", err)
	}

	// A Lease whose reservations have lapsed, as an earlier run would leave it.
	c.Apply(t, `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: holdpoint, name: holdpoint-guard-idle,
  labels: {app.kubernetes.io/managed-by: holdpoint, app.kubernetes.io/component: guard}}}`)
	pod := runInstalledPod(t, c, own, "holdpoint", "--guard.listen-address="+address)
	s.awaitEviction(t, "shop", "db-0")
	c.WaitReady(t, "shop", "db")
	s.awaitHeld(t, "shop", "db-1", "pod db-0 was allowed to go")
	awaitGuardEvent(t, c, "shop", "EvictionHeld", "pod db-1 must wait")
	lab.Eventually(t, "the probe, and the sweep of the idle Lease", func() error {
		if leases := c.Kubectl(t, "-n", own, "get", "leases", "-o", "name"); strings.Contains(leases, "idle") {
			return fmt.Errorf("have %s", leases)
		}
		if pod.Scrape(t).Expect(0, "holdpoint_guard_reviews_total", "result=probe") == nil {
			return fmt.Errorf("no probe has arrived:\n%s", pod.Log())
		}
		return nil
	})
	for _, request := range c.Requests(t, pod.user) {
		if request.Code == http.StatusForbidden {
			t.Errorf("denied: %s", request)
		}
	}
	for _, grant := range pod.grants(t) {
		changesWebhooks := grant.group == admissionv1.GroupName && grant.isWrite()
		evictsRealPods := grant.resource == "pods/eviction" && grant.name == ""
		if grant.resource == "secrets" || changesWebhooks || evictsRealPods {
			t.Errorf("too broad: %+v", grant)
		}
	}

	guardScene{s, "shop"}.keepUnready(t, "db-2")
	pod.Signal(t, syscall.SIGTERM)
	pod.WaitForLog(t, "Stopping after the shutdown delay")
	s.awaitHeld(t, "shop", "db-1", "pod db-2 is not Ready")
	pod.Kill()
}

func TestTheChartsGuardGetsItsCertificate(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"guard.tls.serviceCA=true":                                         "inject-cabundle",
		"guard.tls.certManager=true":                                       "selfSigned",
		"guard.tls.certManager=true,guard.tls.issuerRef.name=ours":         `issuerRef: {"name":"ours"}`,
		"guard.tls.serviceCA=true,guard.failurePolicy=Fail":                "failurePolicy: Ignore",
		"guard.tls.serviceCA=true,guard.mode=enforce":                      "kind: PodDisruptionBudget",
		"guard.tls.serviceCA=true,guard.namespaceSelector.matchLabels.a=b": "a: b",
		"guard.tls.serviceCA=false":                                        "set one of guard.tls",
		"guard.tls.serviceCA=true,guard.tls.certManager=true":              "set one of guard.tls",
		"guard.tls.secretName=mine":                                        "needs guard.tls.caBundle",
	} {
		result := lab.Run(t, lab.Command{Program: "helm", Args: []string{
			"template", lab.Path(t, "deploy", "chart"), "--set=image.repository=example.com/holdpoint,guard.mode=audit", "--set=" + values,
		}})
		if !strings.Contains(result.Stdout+result.Stderr, want) {
			t.Errorf("%s: want %q, have %s", values, want, result)
		}
	}
}
