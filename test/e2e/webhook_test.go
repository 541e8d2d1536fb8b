package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	reviewv1 "k8s.io/api/admission/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/lab"
)

func TestAWebhookThatGatesItsOwnPodHangsTheUpgrade(t *testing.T) {
	t.Parallel()
	// With this range the API server dials a Service on loopback.
	c := lab.Start(t, lab.Options{Controllers: true, APIServerArgs: []string{"--service-cluster-ip-range=127.96.0.0/16"}})
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "policy", Name: "policy"},
		Spec:       corev1.ServiceSpec{Selector: map[string]string{lab.AppLabel: "policy"}, Ports: []corev1.ServicePort{{Port: int32(lab.Port(t))}}},
	}
	c.Create(t, lab.Namespace("policy"), lab.Node("a", ""), service,
		lab.StatefulSet("policy", "policy", 1), lab.StatefulSet("policy", "web", 2), lab.Budget("policy", "web", 1))
	c.WaitReady(t, "policy", "policy")
	waitForDisruptions(t, c, "policy", "web", 1)
	authority, calls := admitWhilePodServes(t, c, service, "policy-0")
	c.Create(t, lab.Node("b", ""), &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "policy"},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "pods.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig: admissionv1.WebhookClientConfig{
				CABundle: authority, Service: &admissionv1.ServiceReference{Namespace: "policy", Name: "policy", Port: &service.Spec.Ports[0].Port},
			},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
		}},
	})
	lab.Eventually(t, "the API server to call the webhook", func() error {
		if c.Kubectl(t, "-n", "policy", "run", "trial", "--image=none", "--dry-run=server"); calls.Load() == 0 {
			return errors.New("it has not")
		}
		return nil
	})

	report := checkedReport(t, "--kubeconfig", c.Kubeconfig, "--node", "a")
	i := slices.IndexFunc(report.Findings, func(f v1.Finding) bool { return f.Reason == finding.DrainBlocked })
	if report.Verdict != v1.Blocked || i < 0 {
		t.Fatalf("no hang is foretold: %+v", report)
	}
	drain := func(timeout time.Duration) lab.Result {
		return lab.Run(t, c.Command("kubectl", "drain", "a", "--timeout", timeout.String()))
	}
	// Of the drain's evictions, this one lands first.
	if err := evictPod(t, c.Client, "policy", "policy-0"); err != nil {
		t.Fatal(err)
	}
	if result := drain(8 * time.Second); result.Code == 0 {
		t.Fatalf("the drain should hang: %s", result)
	}

	var block strings.Builder
	for _, line := range report.Findings[i].Remedy.Lines() {
		if line.Command {
			block.WriteString(line.Text + "\n")
		}
	}
	paste := c.Command("sh", "-ec", block.String())
	paste.Env = append(paste.Env, "PATH="+filepath.Dir(lab.Program(t, "kubectl"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	lab.Output(t, paste)
	if result := drain(lab.Patience - 10*time.Second); result.Code != 0 {
		t.Errorf("after\n%sthe drain should finish: %s", &block, result)
	}
}

// admitWhilePodServes answers at a Service's address, and fails without the pod.
func admitWhilePodServes(t *testing.T, c *lab.Cluster, service *corev1.Service, name string) (authority []byte, calls *atomic.Int32) {
	t.Helper()
	calls = new(atomic.Int32)
	certFile, keyFile := lab.Certificate(t, service.Name+"."+service.Namespace+".svc")
	authority, err := os.ReadFile(certFile)
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Addr: fmt.Sprint(service.Spec.ClusterIP, ":", service.Spec.Ports[0].Port), ReadHeaderTimeout: time.Minute}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review reviewv1.AdmissionReview
		pod, err := c.Client.CoreV1().Pods(service.Namespace).Get(r.Context(), name, metav1.GetOptions{})
		if err != nil || !serves(pod) || json.NewDecoder(r.Body).Decode(&review) != nil {
			http.Error(w, "no endpoints", http.StatusServiceUnavailable)
			return
		}
		calls.Add(1)
		review.Response = &reviewv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(w).Encode(review) // The API server reports a broken answer.
	})
	go server.ListenAndServeTLS(certFile, keyFile) //nolint:errcheck // The test waits for a call.
	t.Cleanup(func() { _ = server.Close() })
	return authority, calls
}
