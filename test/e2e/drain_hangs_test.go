package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

// Each node of this test has a namespace and a pool of its own name.
func TestDrainHangsThatNoBudgetCauses(t *testing.T) {
	t.Parallel()
	const stillWaiting = "error when waiting for pod"
	drains := map[string]struct {
		severity v1.Severity
		code     int
		kubectl  string
	}{
		"healthy":   {"", 0, "node/healthy drained"},
		"dead":      {v1.Blocker, 1, stillWaiting},
		"finalizer": {v1.Blocker, 1, stillWaiting},
		"webhook":   {v1.Blocker, 1, `failed calling webhook "evictions.example.com"`},
		"bare":      {v1.Warning, 1, "declare no controller"},
	}
	c := lab.Start(t, lab.Options{Controllers: true})
	for name := range drains {
		c.Create(t, drainNode(name, name, ""), lab.Namespace(name), drainDeployment(name, "web", name, 1))
	}
	c.Create(t, lab.Pod("bare", "debug", "bare"))
	pods := map[string]string{}
	for name := range drains {
		pods[name] = waitForWebPod(t, c, name)
	}

	c.SetPodStates(t, "dead", func(*corev1.Pod) lab.PodState { return lab.PodState{Lingering: true} })
	c.Kubectl(t, "patch", "node", "dead", "--subresource=status", "-p", `{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}`)
	c.Kubectl(t, "-n", "finalizer", "patch", "pod", pods["finalizer"], "-p", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	c.Kubectl(t, "-n", "finalizer", "delete", "pod", pods["finalizer"], "--wait=false")
	installWebhookWithoutBackend(t, c, "webhook", pods["webhook"])

	// A snapshot can be judged after the grace period, without waiting for it.
	snapshot := lab.WriteFile(t, "snapshot.yaml", lab.Holdpoint(t, "snapshot", "--kubeconfig", c.Kubeconfig).Stdout)
	later := drainFindings(t, "-f", snapshot, "--now", time.Now().Add(time.Hour).Format(time.RFC3339))
	forecast := map[string]v1.Severity{}
	for _, f := range slices.Concat(drainFindings(t, "--kubeconfig", c.Kubeconfig), later) {
		forecast[strings.Join(f.Nodes, ",")] = f.Severity
	}

	running := map[string]*lab.Process{}
	for name, want := range drains {
		// The time limit only ends a drain that would wait for ever.
		timeout := lab.Patience.String()
		if want.kubectl == stillWaiting {
			timeout = "5s"
		}
		running[name] = lab.Spawn(t, c.Command("kubectl", "drain", name, "--ignore-daemonsets", "--timeout", timeout))
	}
	for name, want := range drains {
		if forecast[name] != want.severity {
			t.Errorf("node %s: the forecast is %q, want %q", name, forecast[name], want.severity)
		}
		code, log := running[name].Wait(t), running[name].Log()
		if code != want.code || !strings.Contains(log, want.kubectl) {
			t.Errorf("the drain of %s ended with %d, want %d and %q:\n%s", name, code, want.code, want.kubectl, log)
		}
	}
}

func waitForWebPod(t *testing.T, c *lab.Cluster, namespace string) (name string) {
	t.Helper()
	lab.Eventually(t, "the pod of "+namespace+" to run", func() error {
		pods, err := c.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{
			LabelSelector: lab.AppLabel + "=web", FieldSelector: "status.phase=Running",
		})
		if err != nil {
			return err
		}
		if len(pods.Items) != 1 {
			return fmt.Errorf("%d pods run", len(pods.Items))
		}
		name = pods.Items[0].Name
		return nil
	})
	return name
}

// installWebhookWithoutBackend leaves what an uninstall can: a configuration
// whose Service is gone. It returns once the API server has taken it up.
func installWebhookWithoutBackend(t *testing.T, c *lab.Cluster, namespace, pod string) {
	t.Helper()
	c.Create(t, &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "gate"},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "evictions.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "uninstalled", Name: "gate"}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods/eviction"}},
			}},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
		}},
	})
	lab.Eventually(t, "the API server to call the webhook", func() error {
		err := c.Client.CoreV1().Pods(namespace).EvictV1(t.Context(), &policyv1.Eviction{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: pod}, DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
		})
		if err == nil || !strings.Contains(err.Error(), "failed calling webhook") {
			return fmt.Errorf("a dry run gave %w", err)
		}
		return nil
	})
}

// documentedLoop returns the command that runs the first script of docs/drain.md.
func documentedLoop(t *testing.T, c *lab.Cluster, env ...string) lab.Command {
	t.Helper()
	page, err := os.ReadFile(lab.Path(t, "docs", "drain.md"))
	if err != nil {
		t.Fatal(err)
	}
	script := regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(page)
	if script == nil {
		t.Fatal("docs/drain.md has no script")
	}
	bin := t.TempDir()
	for name, program := range map[string]string{"holdpoint": lab.Binary(t), "kubectl": lab.Program(t, "kubectl")} {
		if err := os.Symlink(program, filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	command := c.Command("sh", "-c", string(script[1]))
	command.Env = slices.Concat(command.Env, []string{"PATH=" + bin}, env)
	return command
}

func TestDrainLoopOfTheDocs(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	c.Create(t, lab.Namespace("shop"), drainNode("a", "a", ""), drainNode("b", "b", ""), drainNode("c", "c", ""),
		drainDeployment("shop", "web", "b", 1), lab.Budget("shop", "web", 0))
	pod := waitForWebPod(t, c, "shop")
	server := lab.Serve(t, "--kubeconfig", c.Kubeconfig)
	exporter := "HOLDPOINT_URL=" + server.URL

	refused := lab.Run(t, documentedLoop(t, c, exporter, "WAIT=5s"))
	drainedOnlyTheFirst := strings.Contains(refused.Stdout, "node/a uncordoned") && strings.Count(refused.Stdout, " drained\n") == 1
	if refused.Code != 1 || !drainedOnlyTheFirst || waitForWebPod(t, c, "shop") != pod {
		t.Errorf("with a closed budget on node b, want exit code 1 after node a alone, have %s", refused)
	}

	c.Kubectl(t, "-n", "shop", "delete", "pdb", "web")
	finished := lab.Run(t, documentedLoop(t, c, exporter))
	if finished.Code != 0 || strings.Count(finished.Stdout, " uncordoned\n") != 3 || waitForWebPod(t, c, "shop") == pod {
		t.Errorf("without the budget, want every node drained, have %s", finished)
	}

	c.SetPodStates(t, "shop", func(*corev1.Pod) lab.PodState { return lab.PodState{Lingering: true} })
	hung := lab.Run(t, documentedLoop(t, c, exporter, "DRAIN_TIMEOUT=5s"))
	if hung.Code == 0 || strings.Contains(hung.Stdout, "node/c cordoned") {
		t.Errorf("with a pod that does not stop, want the loop to fail at node b, have %s", hung)
	}
}
