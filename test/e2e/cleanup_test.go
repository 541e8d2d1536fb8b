package e2e

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/test/lab"
)

func TestCleanup(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{OpenShift: true})
	c.Create(t, lab.Namespace("holdpoint"), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "holdpoint", Name: "theirs"}},
		lab.Node("a", "", func(node *corev1.Node) {
			node.Spec.Unschedulable = true
			node.Spec.Taints = []corev1.Taint{
				{Key: cluster.FenceTaint, Effect: corev1.TaintEffectNoSchedule}, {Key: "example.com/theirs", Effect: corev1.TaintEffectNoSchedule},
			}
		}))
	expect := func(code int, want string, args ...string) {
		t.Helper()
		if result := lab.Holdpoint(t, append(args, "--kubeconfig", c.Kubeconfig)...); result.Code != code || !strings.Contains(result.Stdout+result.Stderr, want) {
			t.Fatalf("%v: want %d and %q, have %s", args, code, want, result)
		}
	}
	server := lab.Serve(t, "--kubeconfig", c.Kubeconfig, "--state.configmap=holdpoint/holdpoint", "--leader-elect",
		"--gate.cluster-operator=holdpoint", "--gate.namespaces=*")
	lab.Eventually(t, "the ClusterOperator and the state", func() error {
		if _, err := c.Dynamic.Resource(lab.OpenShift("ClusterOperator").Resource()).Get(t.Context(), "holdpoint", metav1.GetOptions{}); err != nil {
			return err
		}
		_, err := c.Client.CoreV1().ConfigMaps("holdpoint").Get(t.Context(), "holdpoint", metav1.GetOptions{})
		return err
	})
	expect(0, "Waived", "waive", "--all", "--for=1h", "--why=test")

	expect(2, "stop it first", "cleanup")
	server.Kill()
	expect(0, "Removed the fence from a.\nRemoved ClusterOperator holdpoint.\nRemoved ConfigMap holdpoint/holdpoint.\n"+
		"Removed ConfigMap holdpoint/holdpoint-waivers.\nRemoved Lease holdpoint/holdpoint.\n", "cleanup", "--force")
	expect(0, "nothing to remove", "cleanup")
	expect(2, "is not Holdpoint's", "cleanup", "--state.configmap=holdpoint/theirs")

	if left := c.Kubectl(t, "get", "-n", "holdpoint", "clusteroperators,configmaps,leases", "-o", "name"); left != "configmap/theirs\n" {
		t.Errorf("left: %s", left)
	}
	if left := c.Kubectl(t, "get", "node", "a", "-o", "jsonpath={.spec.unschedulable} {.spec.taints[*].key}"); left != "true example.com/theirs" {
		t.Errorf("the node has %s", left)
	}
}
