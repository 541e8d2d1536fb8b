package e2e

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

func TestAStrangerLearnsNoMoreThanTheMetricsTell(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{})
	c.Load(t, lab.Path(t, "examples", "single-point-of-failure.yaml"))
	args := []string{"--kubeconfig", c.Kubeconfig, "--grace=0s", "--config.file",
		lab.WriteFile(t, "config.yaml", "waivers: [{namespace: other, why: a private reason, expires: 2099-01-01T00:00:00Z}]")}
	private, public := lab.Serve(t, args...), lab.Serve(t, append(args, "--web.public")...)
	pod := c.Kubectl(t, "-n", crowdedNamespace, "get", "pods", "-o", "jsonpath={.items[0].metadata.name}")
	// A mesh's sidecar passes other pods' requests on from this address.
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 6)}}
	stranger := &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}}
	get := func(server *lab.Server, path string) lab.Response {
		return moveMust(lab.Get(t.Context(), stranger, server.URL+path))(t)
	}

	for _, path := range []string{"/", "/?view=plan", "/?node=worker-a", "/gate", "/gate?node=worker-a", "/api/v1/report", "/api/v1/report?node=worker-a", "/api/v1/plan"} {
		answer := get(private, path)
		for _, secret := range []string{pod, "a private reason", "holdpoint rebalance"} {
			if strings.Contains(answer.Body, secret) {
				t.Errorf("%s tells a stranger of %q", path, secret)
			}
		}
		if local := private.Get(t, path); answer.Code != local.Code && !strings.Contains(path, "plan") {
			t.Errorf("%s answers a stranger %d, and a local caller %d", path, answer.Code, local.Code)
		}
	}
	if report := get(private, "/api/v1/report").Body; !strings.Contains(report, "WorkloadSinglePointOfFailure") {
		t.Errorf("a stranger should learn the reason: %s", report)
	}
	for who, report := range map[string]string{"a local caller": private.Get(t, "/api/v1/report").Body, "--web.public": get(public, "/api/v1/report").Body} {
		if !strings.Contains(report, pod) || !strings.Contains(report, "a private reason") {
			t.Errorf("%s should show all: %s", who, report)
		}
	}
}

func TestNothingStaysOpenOnWhatCannotBeSeen(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{OpenShift: true})
	c.Create(t, lab.Node("a", ""), lab.Namespace("shop"), lab.Pod("shop", "done", "a", func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded }))

	t.Run("the gate closes on an unknown verdict", func(t *testing.T) {
		config := lab.WriteFile(t, "config.yaml", `queries: [{namespace: shop, promql: "0", why: it is behind}]`)
		createReadySet(t, c, "shop", "db", "all-but-one", 1)
		lab.Serve(t, gateArgs(c.Kubeconfig, "strict", "--grace=0s", "--config.file", config)...)
		lab.Serve(t, gateArgs(c.Kubeconfig, "lenient", "--grace=0s", "--config.file", config, "--no-gate.fail-closed")...)
		awaitInstalledGate(t, c, "strict", "False")
		awaitInstalledGate(t, c, "lenient", "Unknown")
		c.Kubectl(t, "-n", "shop", "delete", "statefulset/db", "pod/db-0", "--force")
	})
	t.Run("a node's yes ends with the connection", func(t *testing.T) {
		server := lab.Serve(t, "--kubeconfig", c.Kubeconfig)
		// The refusal must come before any kind has turned stale, which takes far longer.
		awaitRefusal := func() {
			t.Helper()
			server.WaitFor(t, "the node to be refused", func() error { return expectText(fmt.Sprint(server.Get(t, "/gate?node=a").Code), "503") })
			if whole := runCheck(t, 0, "--server", server.URL); whole.Verdict != v1.Safe {
				t.Errorf("the node was refused only once the cluster was %s", whole.Verdict)
			}
		}
		awaitYes := func() {
			server.WaitFor(t, "the node to be allowed", lab.Answers(t.Context(), nil, server.URL+"/gate?node=a"))
		}
		awaitYes()
		c.APIServer.Signal(t, syscall.SIGSTOP)
		awaitRefusal()
		c.APIServer.Signal(t, syscall.SIGCONT)
		awaitYes()
		c.APIServer.Kill()
		awaitRefusal()
	})
}
