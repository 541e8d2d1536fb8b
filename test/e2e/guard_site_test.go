package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/holdpoint/holdpoint/test/lab"
)

const (
	guardLabel = "holdpoint.io/guard"
	guardPath  = "/evictions/0123456789abcdefghij"
)

// guardSite is exporters that guard the namespaces whose guardLabel has its name,
// which is also that of their own namespace.
type guardSite struct {
	*lab.Cluster
	name              string
	exporters         []*lab.Server
	addresses         []string
	certFile, keyFile string
}

// startGuards runs two exporters. The API server would send every review down
// one connection, so a webhook for each takes the pods with even and odd names.
// They fail closed, since nothing is promised of a guard that fails open.
func startGuards(t lab.T, c *lab.Cluster, name, mode string, args ...string) *guardSite {
	t.Helper()
	s := &guardSite{Cluster: c, name: name}
	s.certFile, s.keyFile = lab.Certificate(t)
	c.Create(t, lab.Namespace(name), s.namespace(name+"-first"))
	authority, err := os.ReadFile(s.certFile)
	if err != nil {
		t.Fatalf("%v", err)
	}
	configuration := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{guardLabel: mode}}}
	for i, condition := range []string{`!request.name.matches("[13579]$")`, `request.name.matches("[13579]$")`} {
		address := lab.Address(t)
		s.addresses = append(s.addresses, address)
		s.exporters = append(s.exporters, s.spawn(t, address, mode, args...))
		webhook := evictionWebhook(fmt.Sprintf("guard-%d.holdpoint.io", i), address, guardLabel, name, condition)
		webhook.ClientConfig.CABundle = authority
		configuration.Webhooks = append(configuration.Webhooks, webhook)
	}
	c.Create(t, configuration)
	for _, exporter := range s.exporters {
		exporter.WaitReady(t)
	}
	lab.Eventually(t, "the API server to call the guard", func() error {
		// Only a call that reaches the guard leaves a count.
		_ = evictPod(t, c.Client, name+"-first", "holdpoint-guard-probe", metav1.DryRunAll)
		if s.exporters[0].Scrape(t).Expect(0, "holdpoint_guard_reviews_total", "result=probe") == nil {
			return errors.New("it has not")
		}
		return nil
	})
	return s
}

func (s *guardSite) spawn(t lab.T, address, mode string, args ...string) *lab.Server {
	t.Helper()
	return lab.SpawnServer(t, append([]string{
		"--kubeconfig", s.Kubeconfig, "--state.configmap", s.state(), "--leader-elect", "--guard.mode", mode,
		"--guard.listen-address", address, "--guard.tls-cert-file", s.certFile, "--guard.tls-key-file", s.keyFile,
	}, args...)...)
}

func evictionWebhook(name, address, label, value, condition string) admissionv1.ValidatingWebhook {
	return admissionv1.ValidatingWebhook{
		Name: name, AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNoneOnDryRun),
		FailurePolicy: new(admissionv1.Fail), TimeoutSeconds: new(int32(10)),
		ClientConfig:      admissionv1.WebhookClientConfig{URL: new("https://" + address + guardPath)},
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{label: value}},
		MatchConditions:   []admissionv1.MatchCondition{{Name: "pods", Expression: condition}},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods/eviction"}},
		}},
	}
}

func (s *guardSite) state() string { return s.name + "/holdpoint" }

func (s *guardSite) namespace(name string) *corev1.Namespace {
	return lab.Namespace(name, func(n *corev1.Namespace) { n.Labels = map[string]string{guardLabel: s.name} })
}

// evictPod asks once, by name, as kubectl does.
func evictPod(t lab.T, client kubernetes.Interface, namespace, pod string, dryRun ...string) error {
	return client.CoreV1().RESTClient().Post().Namespace(namespace).Resource("pods").Name(pod).SubResource("eviction").
		SetHeader("Content-Type", "application/json").MaxRetries(0).Body(&policyv1.Eviction{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: pod}, DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun},
	}).Do(t.Context()).Error()
}

// awaitEviction asks until the pod goes, as a drainer does.
func (s *guardSite) awaitEviction(t *testing.T, namespace, pod string, dryRun ...string) {
	t.Helper()
	lab.Eventually(t, "pod "+pod+" to be let go", func() error { return evictPod(t, s.Client, namespace, pod, dryRun...) })
}

// awaitHeld asks until the refusal has some words. Before that the guard may not
// have been able to judge, but it must never let the pod go.
func (s *guardSite) awaitHeld(t *testing.T, namespace, pod, words string) {
	t.Helper()
	lab.Eventually(t, fmt.Sprintf("pod %s to be refused with %q", pod, words), func() error {
		err := evictPod(t, s.Client, namespace, pod)
		if !apierrors.IsTooManyRequests(err) {
			t.Fatalf("the eviction of %s should get 429, and got: %v", pod, err)
		}
		if !strings.Contains(err.Error(), words) {
			return err
		}
		return nil
	})
}

func (s *guardSite) waive(t *testing.T, target string) {
	t.Helper()
	result := lab.Holdpoint(t, "waive", target, "--for=1h", "--why=accepted", "--kubeconfig", s.Kubeconfig, "--state.configmap", s.state())
	if result.Code != 0 {
		t.Fatal(result)
	}
}

// awaitPods waits until both exporters have evaluated at least so many pods.
func (s *guardSite) awaitPods(t lab.T, count int) {
	t.Helper()
	for _, exporter := range s.exporters {
		exporter.WaitFor(t, "every pod to be evaluated", func() error {
			response := exporter.Get(t, "/api/v1/report")
			var report struct{ Totals struct{ Pods int } }
			if response.Code != http.StatusOK || json.Unmarshal([]byte(response.Body), &report) != nil || report.Totals.Pods < count {
				return fmt.Errorf("it has %d", report.Totals.Pods)
			}
			return nil
		})
	}
}

// sideBySide runs subtests that mostly wait, without taking a slot of -parallel each.
func sideBySide(t *testing.T, tests map[string]func(*testing.T)) {
	t.Helper()
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

// eachOf calls do for 0 to count-1, eight at a time.
func eachOf(count int, do func(int)) {
	var workers sync.WaitGroup
	for worker := range 8 {
		workers.Go(func() {
			for i := worker; i < count; i += 8 {
				do(i)
			}
		})
	}
	workers.Wait()
}
