package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/test/lab"
)

func deployChartWithGate(t *testing.T, c *lab.Cluster) {
	c.Create(t, restrictedNamespace("gated"))
	install := func(clusterOperator string) installedPod {
		installChart(t, c, "gated", "gate: {namespaces: [shop], clusterOperator: "+clusterOperator+"}")
		return runInstalledPod(t, c, "gated", "gated-holdpoint", "--grace=0s")
	}
	// Each time, the old process is still running when its ClusterOperator has to go.
	pod := install("{enabled: true, name: first}")
	for range 2 { // The second repair repeats an Event, which is a patch.
		awaitInstalledGate(t, c, "first", "False")
		forceGateOpen(t, c, "first")
	}
	awaitInstalledGate(t, c, "first", "False")
	pod.expectLeastPrivilege(t)
	expectNamedWrites(t, pod, "clusteroperators", "clusteroperators/status", "configmaps")

	installChart(t, c, "gated", "gate: {namespaces: [shop], clusterOperator: {enabled: false}}")
	awaitNoClusterOperator(t, c, "first")
	pod.Kill()
	c.Kubectl(t, "-n=gated", "delete", "lease/gated-holdpoint")

	pod = install("{enabled: true, name: second}")
	awaitInstalledGate(t, c, "second", "False")
	installChart(t, c, "gated", "gate: {namespaces: [shop], clusterOperator: {enabled: true, name: third}}")
	awaitNoClusterOperator(t, c, "second")
	pod.Terminate(t)

	install("{enabled: true, name: third}")
	awaitInstalledGate(t, c, "third", "False")
	lab.Output(t, c.Command("helm", "uninstall", "gated", "--namespace=gated"))
	awaitNoClusterOperator(t, c, "third")
	c.Kubectl(t, "-n=gated", "get", "configmap/gated-holdpoint")
}

func deployChartWithRebalancer(t *testing.T, c *lab.Cluster) {
	c.Create(t, restrictedNamespace("mover"))
	installChart(t, c, "mover", `
gate: {namespaces: [moving], failClosed: true}
rebalancer: {enabled: true, namespaces: [moving], openshiftAnnotation: true}
monitoring: {dashboard: {enabled: true}}
`)
	pod := runInstalledPod(t, c, "mover", "mover-holdpoint", "--grace=0s", "--rebalance.drop-delay=0s")
	pod.expectSickWorkload(t, "moving")

	// A local volume cannot follow its pod, so this consent is refused. The second
	// refusal repeats the first one's Event, which is a patch.
	for i, claim := range []string{"data-db-1", "data-db-0"} {
		c.Kubectl(t, "-n=moving", "annotate", "pvc/"+claim, "holdpoint.io/move=yes")
		lab.Eventually(t, "a refusal", func() error {
			events, err := c.Client.CoreV1().Events("moving").List(t.Context(), metav1.ListOptions{FieldSelector: "source=holdpoint"})
			if err == nil && !slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return int(e.Count) > i }) {
				return fmt.Errorf("the Events are %v", events.Items)
			}
			return err
		})
	}
	c.Kubectl(t, "-n=moving", "annotate", "pvc/data-db-1", "openshift.io/cluster-monitoring-drop-pvc=yes")
	pod.expectMetric(t, 2, "holdpoint_ha_spread_domains", "workload_namespace=moving", "topology=node")
	lab.Eventually(t, "the fence to be lifted", func() error {
		node, err := c.Client.CoreV1().Nodes().Get(t.Context(), "a", metav1.GetOptions{})
		if err == nil && len(node.Spec.Taints) > 0 {
			return fmt.Errorf("node a has the taints %v", node.Spec.Taints)
		}
		return err
	})
	pod.expectLeastPrivilege(t)
	for _, grant := range pod.grants(t) {
		if grant.isWrite() && (grant.resource == "pods/eviction" || grant.resource == "persistentvolumeclaims") && grant.namespace != "moving" {
			t.Errorf("the rebalancer reaches beyond its namespace: %+v", grant)
		}
	}
}

func expectNamedWrites(t *testing.T, pod installedPod, resources ...string) {
	t.Helper()
	for _, grant := range pod.grants(t) {
		for _, resource := range resources {
			if grant.isWrite() && grant.resource == resource && grant.name == "" {
				t.Errorf("not limited by name: %+v", grant)
			}
		}
	}
}

func installedUpgradeable(operator *unstructured.Unstructured) string {
	conditions, _, _ := unstructured.NestedSlice(operator.Object, "status", "conditions")
	for _, condition := range conditions {
		if fields := condition.(map[string]any); fields["type"] == "Upgradeable" {
			return fmt.Sprint(fields["status"])
		}
	}
	return "missing"
}

func readInstalledGate(t *testing.T, c *lab.Cluster, name, want string) error {
	operator, err := c.Dynamic.Resource(lab.OpenShift("ClusterOperator").Resource()).Get(t.Context(), name, metav1.GetOptions{})
	if err == nil && installedUpgradeable(operator) != want {
		return fmt.Errorf("ClusterOperator %s has %v", name, operator.Object["status"])
	}
	return err
}

func awaitInstalledGate(t *testing.T, c *lab.Cluster, name, want string) {
	t.Helper()
	lab.Eventually(t, "Upgradeable="+want, func() error { return readInstalledGate(t, c, name, want) })
}

// forceGateOpen is an outside edit, which a leader repairs.
func forceGateOpen(t *testing.T, c *lab.Cluster, name string) {
	t.Helper()
	const patch = `{"status": {"conditions": [{"type": "Upgradeable", "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`
	_, err := c.Dynamic.Resource(lab.OpenShift("ClusterOperator").Resource()).
		Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
	if err != nil {
		t.Fatal(err)
	}
}

func awaitNoClusterOperator(t *testing.T, c *lab.Cluster, name string) {
	t.Helper()
	lab.Eventually(t, "ClusterOperator "+name+" to be collected", func() error {
		_, err := c.Dynamic.Resource(lab.OpenShift("ClusterOperator").Resource()).Get(t.Context(), name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		return errors.Join(err, errors.New("it is still there"))
	})
}
